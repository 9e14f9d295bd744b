/* A manifest's `rules` and `checks`: conditions with their own error class and message. */
#pragma once

#include "client/launch/expr/expr.h"

enum { RULES_MAX = 32 };

struct rule {
    const struct expr *require;
    enum kiln_class kind;
    const char *message;
    int slot_end; /* One past the last slot that it or its message uses. */
};

struct rules {
    struct scope *scope;
    struct rule items[RULES_MAX];
    size_t count;
};

/* The rules borrow from the scope and from `parent`. */
bool rules_read(struct rules *rules, struct scope *scope, const json_t *parent, const char *field,
                struct kiln_error *error);

/* Fails with the first broken rule among those whose slot_end is in (after, up_to]. */
bool rules_check(const struct rules *rules, const union value *values, int after, int up_to,
                 struct kiln_error *error);
