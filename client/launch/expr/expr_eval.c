#include "client/base/base.h"
#include "client/launch/expr/dtype.h"
#include "client/launch/expr/expr.h"

#include <math.h>

/* A fault does not stop an evaluation: the operation yields 0, and the first fault is reported. */
struct evaluation {
    const union value *values;
    const char *fault;
};

static int64_t fail(struct evaluation *evaluation, const char *fault)
{
    if (!evaluation->fault)
        evaluation->fault = fault;
    return 0;
}

static int64_t arithmetic(enum expr_op op, int64_t a, int64_t b, struct evaluation *evaluation)
{
    int64_t result = 0;
    bool overflowed = op == EXPR_ADD        ? __builtin_add_overflow(a, b, &result)
                      : op == EXPR_SUBTRACT ? __builtin_sub_overflow(a, b, &result)
                                            : __builtin_mul_overflow(a, b, &result);
    return overflowed ? fail(evaluation, "overflow") : result;
}

static int64_t division(enum expr_op op, int64_t a, int64_t b, struct evaluation *evaluation)
{
    if (b == 0)
        return fail(evaluation, "division by zero");
    if (a == INT64_MIN && b == -1)
        return fail(evaluation, "overflow");
    if (op == EXPR_DIVIDE)
        return a / b;
    if (op == EXPR_REMAINDER)
        return a % b;
    int64_t ceiling = a / b + (a % b != 0 && (a < 0) == (b < 0));
    return op == EXPR_CEIL_DIV ? ceiling : arithmetic(EXPR_MULTIPLY, ceiling, b, evaluation);
}

static int64_t next_pow2(int64_t a, struct evaluation *evaluation)
{
    if (a > INT64_C(1) << 62)
        return fail(evaluation, "overflow");
    return a <= 1 ? 1 : INT64_C(1) << (64 - __builtin_clzll((uint64_t)a - 1));
}

static bool compare(enum expr_op op, bool less, bool equal, bool greater)
{
    switch (op) {
    case EXPR_EQUAL:
        return equal;
    case EXPR_UNEQUAL:
        return !equal;
    case EXPR_LESS:
        return less;
    case EXPR_AT_MOST:
        return less || equal;
    case EXPR_GREATER:
        return greater;
    default:
        return greater || equal;
    }
}

static int64_t apply_to_integers(enum expr_op op, int64_t a, int64_t b,
                                 struct evaluation *evaluation)
{
    switch (op) {
    case EXPR_NOT:
        return !a;
    case EXPR_NEGATE:
        return arithmetic(EXPR_SUBTRACT, 0, a, evaluation);
    case EXPR_ADD:
    case EXPR_SUBTRACT:
    case EXPR_MULTIPLY:
        return arithmetic(op, a, b, evaluation);
    case EXPR_DIVIDE:
    case EXPR_REMAINDER:
    case EXPR_CEIL_DIV:
    case EXPR_ROUND_UP:
        return division(op, a, b, evaluation);
    case EXPR_MIN:
        return a < b ? a : b;
    case EXPR_MAX:
        return a > b ? a : b;
    case EXPR_NEXT_POW2:
        return next_pow2(a, evaluation);
    case EXPR_SIZEOF:
        return dtype_by_code(a) ? dtypes[a].size_bytes : fail(evaluation, "sizeof of no type");
    default:
        return compare(op, a < b, a == b, b < a);
    }
}

static union value apply_to_reals(enum expr_op op, double a, double b)
{
    switch (op) {
    case EXPR_NEGATE:
        return (union value){.real = -a};
    case EXPR_ADD:
        return (union value){.real = a + b};
    case EXPR_SUBTRACT:
        return (union value){.real = a - b};
    case EXPR_MULTIPLY:
        return (union value){.real = a * b};
    case EXPR_DIVIDE:
        return (union value){.real = a / b};
    case EXPR_MIN:
        return (union value){.real = fmin(a, b)};
    case EXPR_MAX:
        return (union value){.real = fmax(a, b)};
    case EXPR_SQRT:
        return (union value){.real = sqrt(a)};
    default:
        return (union value){.integer = compare(op, a < b, a == b, b < a)};
    }
}

static union value operate(const struct expr *expr, struct evaluation *evaluation);

static inline union value evaluate(const struct expr *expr, struct evaluation *evaluation)
{
    if (expr->op == EXPR_SLOT)
        return evaluation->values[expr->slot_end - 1];
    return expr->op == EXPR_LITERAL ? expr->literal : operate(expr, evaluation);
}

static union value operate(const struct expr *expr, struct evaluation *evaluation)
{
    const struct expr *const *operands = expr->operands;
    union value a = evaluate(operands[0], evaluation);
    switch (expr->op) {
    case EXPR_CHOOSE:
        return evaluate(operands[a.integer ? 1 : 2], evaluation);
    case EXPR_AND:
        return (union value){.integer = a.integer && evaluate(operands[1], evaluation).integer};
    case EXPR_OR:
        return (union value){.integer = a.integer || evaluate(operands[1], evaluation).integer};
    case EXPR_TO_REAL:
        return (union value){.real = (double)a.integer};
    default:
        break;
    }
    union value b = operands[1] ? evaluate(operands[1], evaluation) : a;
    if (operands[0]->type != VALUE_REAL)
        return (union value){apply_to_integers(expr->op, a.integer, b.integer, evaluation)};
    if (expr->op == EXPR_DIVIDE && b.real == 0)
        fail(evaluation, "division by zero");
    return apply_to_reals(expr->op, a.real, b.real);
}

bool expr_compute(const struct expr *expr, const union value *values, union value *result,
                  struct kiln_error *error)
{
    struct evaluation evaluation = {.values = values};
    *result = evaluate(expr, &evaluation);
    return !evaluation.fault ||
           error_set(error, KILN_BAD_SPEC, "%s in '%s'", evaluation.fault, expr->text);
}

/* One that faults stays as it is: it is an error only if a call comes to it. */
void expr_fold_constants(struct scope *scope, const union value *values)
{
    for (struct expr *expr = scope->newest_expr; expr; expr = expr->older) {
        union value value;
        if (!expr->at_call && expr_compute(expr, values, &value, NULL)) {
            expr->op = EXPR_LITERAL;
            expr->literal = value;
        }
    }
}

bool expr_is_never_true(const struct expr *expr, const union value *values)
{
    union value value;
    if (!expr->at_call)
        return expr_compute(expr, values, &value, NULL) && !value.integer;
    if (expr->op != EXPR_AND && expr->op != EXPR_OR)
        return false;
    bool left = expr_is_never_true(expr->operands[0], values);
    bool right = expr_is_never_true(expr->operands[1], values);
    return expr->op == EXPR_AND ? left || right : left && right;
}
