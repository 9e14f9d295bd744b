/* The expression language of manifests (docs/templates.md). Parsing (see parser.h) resolves each
 * name to a slot, which is its index in an array of values. Evaluating an expression against such
 * an array allocates nothing, and any thread may do it. */
#pragma once

#include "client/base/base.h"
#include "client/launch/expr/dtype.h"

enum { SCOPE_MAX_SLOTS = 384 };

enum value_type { VALUE_I64, VALUE_I32, VALUE_BOOL, VALUE_DTYPE, VALUE_POINTER, VALUE_REAL };

union value {
    int64_t integer; /* Every type but VALUE_REAL is held here. */
    double real;
};

struct symbol {
    char *name;
    enum value_type type;
    bool at_call; /* The name has no value until a kernel is called. */
};

/* A scope holds the declared names by slot, and owns the expressions that were parsed in it. */
struct scope {
    struct symbol symbols[SCOPE_MAX_SLOTS];
    int count;
    struct expr *newest_expr; /* This starts a list of all nodes, linked by `older`. */
};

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
    bool at_call; /* The expression uses a name that has no value until a kernel is called. */
    int slot_end; /* This is one past the highest slot that the expression uses. */
    union value literal;
    const struct expr *operands[3];
    const char *text; /* Messages quote this, the text of the whole expression. */
    struct expr *older;
};

/* These literals stand in for expressions that a manifest leaves out. Zero is also the real 0. */
extern const struct expr expr_zero, expr_one;

/* An evaluation computes any number of expressions on one array of values. An operation that
 * faults, such as a division by zero, yields 0. End with evaluation_check() to learn of that. */
struct evaluation {
    const union value *values;
    const char *fault; /* This describes the first fault, and is NULL while there is none. */
    const struct expr *faulty_expr;
};

/* Fails with bad_spec if an operation has faulted, replacing whatever `error` held. */
static inline bool evaluation_check(const struct evaluation *evaluation, struct kiln_error *error)
{
    return !evaluation->fault || error_set(error, KILN_BAD_SPEC, "%s in '%s'", evaluation->fault,
                                           evaluation->faulty_expr->text);
}

/* Applies an operator. Call expr_eval() instead, of which this is the part that is not inline. */
union value expr_apply(const struct expr *expr, struct evaluation *evaluation);

/* Most of what a launch evaluates is a name or a literal, so those two cost no function call. */
static inline union value expr_eval(const struct expr *expr, struct evaluation *evaluation)
{
    if (expr->op == EXPR_SLOT)
        return evaluation->values[expr->slot_end - 1];
    return expr->op == EXPR_LITERAL ? expr->literal : expr_apply(expr, evaluation);
}

/* Tells whether a condition is false for every call. It reads only slots known before a call. */
bool expr_is_never_true(const struct expr *expr, const union value *values);

/* Turns whatever is known before a call into a literal, so that no launch computes it. The scope's
 * expressions are then good for these values alone. */
void scope_fold_constants(struct scope *scope, const union value *values);

/* Returns the slot of the name that is the first `length` bytes of `name`, or -1. */
int scope_find(const struct scope *scope, const char *name, size_t length);
void scope_clear(struct scope *scope);

/* Finds the value of a name that is part of the language, such as `true` or `f16`. */
bool value_from_name(const char *name, enum value_type *type, union value *value);

/* Writes a value as a manifest would: "f16", "true" or "3". */
struct short_text value_text(enum value_type type, union value value);
