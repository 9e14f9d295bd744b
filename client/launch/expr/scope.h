/*
 * The names that expressions may use. Each has a slot, which indexes an array of values. A scope
 * also owns the memory of everything parsed in it. It is filled on one thread, then only read.
 */
#pragma once

#include "client/kiln.h"

#include <jansson.h>
#include <stdint.h>

enum { SCOPE_MAX_SLOTS = 384 };

/* All but a real are held as an integer. */
enum value_type {
    VALUE_I64,
    VALUE_I32,
    VALUE_BOOL,
    VALUE_DTYPE,
    VALUE_POINTER,
    VALUE_REAL,
};

union value {
    int64_t integer;
    double real;
};

struct symbol {
    const char *name;
    enum value_type type;
    bool at_call; /* Its value is not known before a call. */
};

/* A zeroed scope is empty. */
struct scope {
    struct symbol symbols[SCOPE_MAX_SLOTS];
    int count;
    bool at_call; /* Given to the names declared from now on. */
    struct scope_block *blocks;
    struct expr *newest_expr; /* All that were parsed in it follow from this one. */
};

void scope_clear(struct scope *scope);

/* Zeroed memory that lives as long as the scope. */
void *scope_alloc(struct scope *scope, size_t size, struct kiln_error *error);

/* Declares `name`, or `name.member` if `member` is not NULL. `slot` may be NULL. */
bool scope_declare(struct scope *scope, const char *name, const char *member, enum value_type type,
                   int *slot, struct kiln_error *error);

/* The slot of the name that is the first `length` bytes of `name`, or -1. */
int scope_find(const struct scope *scope, const char *name, size_t length);

/* Fails with the nearest name in the scope. */
bool scope_unknown(const struct scope *scope, const char *name, size_t length,
                   struct kiln_error *error);

/* Whether the language itself gives this name a value, as it does `true` and `f16`. */
bool scope_find_literal(const char *name, enum value_type *type, union value *value);

/* A value as specs and plans write it: a type by its name. The caller releases it. */
json_t *value_to_json(enum value_type type, union value value);

/* A value as messages show it. */
void value_format(enum value_type type, union value value, char *text, size_t size);
