/* The nodes of an expression, and the rules for their types. For expr_parse.c. */
#pragma once

#include "client/launch/expr/expr.h"

enum operands {
    INTEGERS,
    NUMBERS, /* All are made real if one is. */
    REALS,
};

struct operation {
    const char *token;
    enum expr_op op;
    int arity;
    enum operands takes;
    bool gives_bool;
    int precedence; /* Of an infix operator. */
};

/* The scope owns every node. A function returns NULL once `error` is filled. */
struct builder {
    struct scope *scope;
    struct kiln_error *error;
};

struct expr *builder_make(const struct builder *builder, struct expr contents);

/* From a JSON number or boolean. */
struct expr *builder_literal(const struct builder *builder, const json_t *json);

/* Checks and converts the operands. One that is NULL has failed already. */
struct expr *builder_apply(const struct builder *builder, const struct operation *operation,
                           struct expr *const operands[3]);

/* The same for a whole expression and its place: see enum expr_need. */
struct expr *builder_meet_needs(const struct builder *builder, struct expr *expr, unsigned needs);
