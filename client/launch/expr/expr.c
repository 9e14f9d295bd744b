#include "client/launch/expr/expr.h"

#include <math.h>

const struct expr expr_zero = {.op = EXPR_LITERAL, .text = "0"};
const struct expr expr_one = {.op = EXPR_LITERAL, .literal = {.integer = 1}, .text = "1"};

static int64_t fail(struct evaluation *evaluation, const struct expr *expr, const char *fault)
{
    if (!evaluation->fault)
        *evaluation = (struct evaluation){evaluation->values, fault, expr};
    return 0;
}

static int64_t divide(const struct expr *expr, int64_t a, int64_t b, struct evaluation *evaluation)
{
    if (b == 0)
        return fail(evaluation, expr, "division by zero");
    if (a == INT64_MIN && b == -1)
        return fail(evaluation, expr, "overflow");
    if (expr->op == EXPR_DIVIDE)
        return a / b;
    if (expr->op == EXPR_REMAINDER)
        return a % b;
    int64_t ceiling = a / b + (a % b != 0 && (a < 0) == (b < 0));
    if (expr->op == EXPR_ROUND_UP && __builtin_mul_overflow(ceiling, b, &ceiling))
        return fail(evaluation, expr, "overflow");
    return ceiling;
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

static int64_t apply_to_integers(const struct expr *expr, int64_t a, int64_t b,
                                 struct evaluation *evaluation)
{
    int64_t result = 0;
    switch (expr->op) {
    case EXPR_NOT:
        return !a;
    case EXPR_NEGATE:
        return a == INT64_MIN ? fail(evaluation, expr, "overflow") : -a;
    case EXPR_ADD:
        return __builtin_add_overflow(a, b, &result) ? fail(evaluation, expr, "overflow") : result;
    case EXPR_SUBTRACT:
        return __builtin_sub_overflow(a, b, &result) ? fail(evaluation, expr, "overflow") : result;
    case EXPR_MULTIPLY:
        return __builtin_mul_overflow(a, b, &result) ? fail(evaluation, expr, "overflow") : result;
    case EXPR_DIVIDE:
    case EXPR_REMAINDER:
    case EXPR_CEIL_DIV:
    case EXPR_ROUND_UP:
        return divide(expr, a, b, evaluation);
    case EXPR_MIN:
        return MIN(a, b);
    case EXPR_MAX:
        return MAX(a, b);
    case EXPR_NEXT_POW2:
        if (a > INT64_C(1) << 62)
            return fail(evaluation, expr, "overflow");
        return a <= 1 ? 1 : INT64_C(1) << (64 - __builtin_clzll((uint64_t)a - 1));
    case EXPR_SIZEOF:
        return dtype_by_code(a) ? dtypes[a].size_bytes
                                : fail(evaluation, expr, "sizeof of no type");
    default:
        return compare(expr->op, a < b, a == b, b < a);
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

union value expr_apply(const struct expr *expr, struct evaluation *evaluation)
{
    const struct expr *const *operands = expr->operands;
    union value a = expr_eval(operands[0], evaluation);
    if (expr->op == EXPR_CHOOSE)
        return expr_eval(operands[a.integer ? 1 : 2], evaluation);
    if (expr->op == EXPR_AND)
        return (union value){.integer = a.integer && expr_eval(operands[1], evaluation).integer};
    if (expr->op == EXPR_OR)
        return (union value){.integer = a.integer || expr_eval(operands[1], evaluation).integer};
    if (expr->op == EXPR_TO_REAL)
        return (union value){.real = (double)a.integer};

    union value b = operands[1] ? expr_eval(operands[1], evaluation) : a;
    if (operands[0]->type != VALUE_REAL)
        return (union value){.integer = apply_to_integers(expr, a.integer, b.integer, evaluation)};
    if (expr->op == EXPR_DIVIDE && b.real == 0)
        return (union value){.integer = fail(evaluation, expr, "division by zero")};
    return apply_to_reals(expr->op, a.real, b.real);
}

/* An expression that faults is left as it is, since it is an error only if a call reaches it. */
void scope_fold_constants(struct scope *scope, const union value *values)
{
    for (struct expr *expr = scope->newest_expr; expr; expr = expr->older) {
        if (expr->at_call)
            continue;
        struct evaluation evaluation = {.values = values};
        expr->literal = expr_eval(expr, &evaluation);
        if (!evaluation.fault)
            expr->op = EXPR_LITERAL;
    }
}

bool expr_is_never_true(const struct expr *expr, const union value *values)
{
    struct evaluation evaluation = {.values = values};
    if (!expr->at_call)
        return !expr_eval(expr, &evaluation).integer && !evaluation.fault;
    if (expr->op != EXPR_AND && expr->op != EXPR_OR)
        return false;
    bool left = expr_is_never_true(expr->operands[0], values);
    bool right = expr_is_never_true(expr->operands[1], values);
    return expr->op == EXPR_AND ? left || right : left && right;
}

bool value_from_name(const char *name, enum value_type *type, union value *value)
{
    const struct dtype *dtype = dtype_by_name(name);
    *type = dtype ? VALUE_DTYPE : VALUE_BOOL;
    value->integer = dtype ? dtype - dtypes : text_equals(name, "true");
    return dtype || text_equals(name, "true") || text_equals(name, "false");
}

struct short_text value_text(enum value_type type, union value value)
{
    if (type == VALUE_DTYPE && dtype_by_code(value.integer))
        return short_text_format("%s", dtypes[value.integer].name);
    if (type == VALUE_BOOL)
        return short_text_format("%s", value.integer ? "true" : "false");
    if (type == VALUE_REAL)
        return short_text_format("%g", value.real);
    return short_text_format("%" PRId64, value.integer);
}
