/*
 * The expression language of manifests (docs/templates.md). Names and types are resolved when an
 * expression is parsed, so evaluating one allocates nothing, and any thread may do it.
 */
#pragma once

#include "client/launch/expr/scope.h"

enum expr_op {
    EXPR_LITERAL,
    EXPR_SLOT,
    EXPR_CHOOSE,
    EXPR_AND,
    EXPR_OR,
    EXPR_TO_REAL,
    EXPR_NOT,
    EXPR_NEGATE,
    EXPR_ADD,
    EXPR_SUBTRACT,
    EXPR_MULTIPLY,
    EXPR_DIVIDE,
    EXPR_REMAINDER,
    EXPR_EQUAL,
    EXPR_UNEQUAL,
    EXPR_LESS,
    EXPR_AT_MOST,
    EXPR_GREATER,
    EXPR_AT_LEAST,
    EXPR_MIN,
    EXPR_MAX,
    EXPR_CEIL_DIV,
    EXPR_ROUND_UP,
    EXPR_NEXT_POW2,
    EXPR_SQRT,
    EXPR_SIZEOF,
};

struct expr {
    enum expr_op op;
    enum value_type type;
    bool at_call; /* It uses a name that is not known before a call. */
    int slot_end; /* One past the last slot that it uses. */
    union value literal;
    const struct expr *operands[3];
    const char *text; /* Of a whole expression, for messages. */
    struct expr *older;
};

/* What the place where an expression stands asks of it. These may be combined. */
enum expr_need {
    EXPR_NUMBER = 0,
    EXPR_INTEGER = 1 << 0,
    EXPR_REAL = 1 << 1,     /* An integer is converted. */
    EXPR_CONSTANT = 1 << 2, /* Known before a call. */
    EXPR_OR_POINTER = 1 << 3,
    EXPR_REQUIRED = 1 << 4, /* For expr_field(). */
};

/* The scope owns the result, which borrows the text. */
const struct expr *expr_parse_text(struct scope *scope, const char *text, unsigned needs,
                                   struct kiln_error *error);

/* The same for a JSON string, number or boolean. */
const struct expr *expr_parse(struct scope *scope, const json_t *source, unsigned needs,
                              struct kiln_error *error);

/* Parses a field, and names it in errors. Leaves *expr alone if it is absent. */
bool expr_field(struct scope *scope, const json_t *object, const char *name, unsigned needs,
                const struct expr **expr, struct kiln_error *error);

bool expr_compute(const struct expr *expr, const union value *values, union value *result,
                  struct kiln_error *error);

/*
 * Turns whatever is known before a call into a literal, so that no launch computes it. The scope's
 * expressions are then good for these values alone.
 */
void expr_fold_constants(struct scope *scope, const union value *values);

/* Most of what a launch evaluates is a name or a literal, which is worth a test before the call. */
static inline bool expr_eval(const struct expr *expr, const union value *values,
                             union value *result, struct kiln_error *error)
{
    if (expr->op != EXPR_SLOT && expr->op != EXPR_LITERAL)
        return expr_compute(expr, values, result, error);
    *result = expr->op == EXPR_SLOT ? values[expr->slot_end - 1] : expr->literal;
    return true;
}

/* For an integer expression that may be NULL, in which case the result is `otherwise`. */
static inline bool expr_eval_or(const struct expr *expr, const union value *values,
                                int64_t otherwise, int64_t *result, struct kiln_error *error)
{
    union value value = {.integer = otherwise};
    bool ok = !expr || expr_eval(expr, values, &value, error);
    *result = value.integer;
    return ok;
}

/* Whether a condition is false for every call. Only the slots known before a call are read. */
bool expr_is_never_true(const struct expr *expr, const union value *values);
