/* Comparisons of integers, and choices by a predicate or by an integer's sign. */
#include "arch/ptx/instructions/instructions.h"

#include "client/base/base.h"

#define BITS " eq|ne Type=b16|b32|b64"
#define SIGNED " eq|ne|lt|le|gt|ge Type=s16|s32|s64"
#define UNSIGNED " eq|ne|lt|le|gt|ge|lo|ls|hi|hs Type=u16|u32|u64"
#define ANY_TYPE " Type=b16|b32|b64|u16|u32|u64|s16|s32|s64|f32|f64"
#define RESULT " Result=u32|s32|f32|f16|bf16"

#define TEST "compare_integers<Form>(a, b)"
#define SETP(comparison)                                                       \
    {                                                                          \
        "setp" comparison, "=pred p|q, Type a, Type b", "p = " TEST "; q = !p" \
    }
#define SETP_COMBINED(comparison)                                             \
    {                                                                         \
        "setp and|or|xor" comparison, "=pred p|q, Type a, Type b, pred c",    \
            "p = combine<Form>(" TEST ", c); q = combine<Form>(!" TEST ", c)" \
    }
#define SET(comparison)                                                                        \
    {                                                                                          \
        "set" RESULT comparison, "=Result d, Type a, Type b", "d = truth_as<Result>(" TEST ")" \
    }
#define SET_COMBINED(comparison)                                                 \
    {                                                                            \
        "set and|or|xor" RESULT comparison, "=Result d, Type a, Type b, pred c", \
            "d = truth_as<Result>(combine<Form>(" TEST ", c))"                   \
    }
#define FOR_EACH_KIND(row) row(BITS), row(SIGNED), row(UNSIGNED)

static const struct ptx_row rows[] = {
    FOR_EACH_KIND(SETP),
    FOR_EACH_KIND(SETP_COMBINED),
    FOR_EACH_KIND(SET),
    FOR_EACH_KIND(SET_COMBINED),
    {"selp" ANY_TYPE, "=Type d, Type a, Type b, pred c", "d = c ? a : b"},
    {"slct" ANY_TYPE " Selector=s32", "=Type d, Type a, Type b, Selector c", "d = c >= 0 ? a : b"},
};

const struct ptx_table ptx_predicates = {"kiln/ptx/predicates.h", rows, COUNT_OF(rows)};
