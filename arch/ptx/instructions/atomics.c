/* Atomic updates of memory. `red` is `atom` without the result. AMD has none of 128 bits. */
#include "arch/ptx/instructions/instructions.h"

#include "client/base/base.h"

#define ORDER " [relaxed|acquire|release|acq_rel]"
#define SCOPE " [cta|cluster|gpu|sys]"
#define SCALAR " [global|shared|shared::cta] "
#define VECTOR " [global] "

#define ATOM(rest)                                                                            \
    {                                                                                         \
        "atom" ORDER SCOPE " (L2::cache_hint)" rest, "=Type d[], [a], Type b[], u64 policy?", \
            "update_atomically<Form>(d, a, b)"                                                \
    }
#define RED(rest)                                                                             \
    {                                                                                         \
        "red [relaxed|release]" SCOPE " (L2::cache_hint)" rest, "[a], Type b[], u64 policy?", \
            "update_atomically<Form>(a, b)"                                                   \
    }
#define ATOM_AND_RED(rest) ATOM(rest), RED(rest)

static const struct ptx_row rows[] = {
    ATOM_AND_RED(SCALAR "and|or|xor Type=b32|b64"),
    ATOM_AND_RED(SCALAR "add Type=u32|s32|u64|f32|f64"),
    ATOM_AND_RED(SCALAR "inc|dec Type=u32"),
    ATOM_AND_RED(SCALAR "min|max Type=u32|s32|u64|s64"),
    ATOM_AND_RED(SCALAR "add noftz Type=f16|f16x2|bf16|bf16x2"),
    ATOM_AND_RED(VECTOR "add v2|v4 Type=f32"),
    ATOM_AND_RED(VECTOR "add|min|max noftz v2|v4|v8 Type=f16|bf16"),
    ATOM_AND_RED(VECTOR "add|min|max noftz v2|v4 Type=f16x2|bf16x2"),
    ATOM(SCALAR "exch Type=b32|b64"),
    {"atom" ORDER SCOPE SCALAR "cas Type=b16|b32|b64", "=Type d, [a], Type b, Type c",
     "d = compare_and_swap<Form>(a, b, c)"},
};

const struct ptx_table ptx_atomics = {"kiln/ptx/atomics.h", rows, COUNT_OF(rows)};
