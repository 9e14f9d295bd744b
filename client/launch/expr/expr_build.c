#include "client/launch/expr/expr_build.h"

#include "client/base/base.h"

struct expr *builder_make(const struct builder *builder, struct expr contents)
{
    struct expr *expr = scope_alloc(builder->scope, sizeof *expr, builder->error);
    if (!expr)
        return NULL;
    *expr = contents;
    expr->older = builder->scope->newest_expr;
    builder->scope->newest_expr = expr;
    for (size_t i = 0; i < COUNT_OF(expr->operands) && expr->operands[i]; i++) {
        expr->at_call |= expr->operands[i]->at_call;
        if (expr->operands[i]->slot_end > expr->slot_end)
            expr->slot_end = expr->operands[i]->slot_end;
    }
    return expr;
}

static struct expr *to_real(const struct builder *builder, struct expr *expr)
{
    if (!expr || expr->type == VALUE_REAL)
        return expr;
    return builder_make(builder,
                        (struct expr){.op = EXPR_TO_REAL, .type = VALUE_REAL, .operands = {expr}});
}

static bool is_condition(const struct operation *operation, int index)
{
    return operation->op == EXPR_CHOOSE && index == 0;
}

static bool check_operand(const struct builder *builder, const struct operation *operation,
                          int index, const struct expr *operand)
{
    bool integer = operation->takes == INTEGERS || is_condition(operation, index);
    if (operand->type == VALUE_POINTER)
        return error_set(builder->error, KILN_BAD_SPEC,
                         "a tensor is not a number; use a member, such as .given");
    if (operand->type == VALUE_REAL && integer)
        return error_set(builder->error, KILN_BAD_SPEC, "'%.*s' needs an integer",
                         (int)strcspn(operation->token, "("), operation->token);
    return true;
}

struct expr *builder_apply(const struct builder *builder, const struct operation *operation,
                           struct expr *const operands[3])
{
    bool real = operation->takes == REALS;
    for (int i = 0; i < operation->arity; i++) {
        if (!operands[i] || !check_operand(builder, operation, i, operands[i]))
            return NULL;
        real |= operands[i]->type == VALUE_REAL;
    }
    struct expr expr = {.op = operation->op};
    expr.type = operation->gives_bool ? VALUE_BOOL : real ? VALUE_REAL : VALUE_I64;
    for (int i = 0; i < operation->arity; i++) {
        expr.operands[i] =
            real && !is_condition(operation, i) ? to_real(builder, operands[i]) : operands[i];
        if (!expr.operands[i])
            return NULL;
    }
    return builder_make(builder, expr);
}

struct expr *builder_literal(const struct builder *builder, const json_t *json)
{
    struct expr expr = {.op = EXPR_LITERAL, .type = json_is_real(json) ? VALUE_REAL : VALUE_I64};
    if (json_is_real(json))
        expr.literal.real = json_real_value(json);
    else
        expr.literal.integer = json_is_true(json) ? 1 : json_integer_value(json);
    return builder_make(builder, expr);
}

struct expr *builder_meet_needs(const struct builder *builder, struct expr *expr, unsigned needs)
{
    const char *problem = NULL;
    if (expr->type == VALUE_POINTER && !(needs & EXPR_OR_POINTER))
        problem = "a tensor is not a number; use a member, such as .given";
    else if (expr->type == VALUE_REAL && (needs & EXPR_INTEGER))
        problem = "it must be an integer";
    else if (expr->at_call && (needs & EXPR_CONSTANT))
        problem = "it may use only what is known before a call, such as parameters";
    if (!problem)
        return needs & EXPR_REAL ? to_real(builder, expr) : expr;
    error_set(builder->error, KILN_BAD_SPEC, "%s", problem);
    return NULL;
}
