#include "client/launch/expr/scope.h"

#include "client/base/base.h"
#include "client/launch/expr/dtype.h"

struct scope_block {
    struct scope_block *next;
    max_align_t data[];
};

void scope_clear(struct scope *scope)
{
    while (scope->blocks) {
        struct scope_block *next = scope->blocks->next;
        free(scope->blocks);
        scope->blocks = next;
    }
    scope->count = 0;
}

void *scope_alloc(struct scope *scope, size_t size, struct kiln_error *error)
{
    struct scope_block *block = calloc(1, sizeof *block + size);
    if (!block) {
        error_no_memory(error);
        return NULL;
    }
    block->next = scope->blocks;
    scope->blocks = block;
    return block->data;
}

int scope_find(const struct scope *scope, const char *name, size_t length)
{
    for (int slot = 0; slot < scope->count; slot++) {
        const char *known = scope->symbols[slot].name;
        if (known[0] == name[0] && strncmp(known, name, length) == 0 && known[length] == '\0')
            return slot;
    }
    return -1;
}

bool scope_find_literal(const char *name, enum value_type *type, union value *value)
{
    const struct dtype *dtype = dtype_by_name(name);
    *type = dtype ? VALUE_DTYPE : VALUE_BOOL;
    value->integer = dtype ? dtype - dtypes : text_equals(name, "true");
    return dtype || text_equals(name, "true") || text_equals(name, "false");
}

static bool check_new_name(const struct scope *scope, const char *name, struct kiln_error *error)
{
    enum value_type type;
    union value value;
    if (!text_is_identifier(name))
        return error_set(error, KILN_BAD_SPEC, "'%s' is not a name: use letters, digits and _",
                         name);
    if (scope_find(scope, name, strlen(name)) >= 0 || scope_find_literal(name, &type, &value))
        return error_set(error, KILN_BAD_SPEC, "the name '%s' is already taken", name);
    return true;
}

bool scope_declare(struct scope *scope, const char *name, const char *member, enum value_type type,
                   int *slot, struct kiln_error *error)
{
    if (!member && !check_new_name(scope, name, error))
        return false;
    if (scope->count == SCOPE_MAX_SLOTS)
        return error_set(error, KILN_TOO_LARGE, "more than %d names", SCOPE_MAX_SLOTS);
    size_t size = strlen(name) + (member ? strlen(member) + 1 : 0) + 1;
    char *full_name = scope_alloc(scope, size, error);
    if (!full_name)
        return false;
    snprintf(full_name, size, "%s%s%s", name, member ? "." : "", member ? member : "");
    if (slot)
        *slot = scope->count;
    scope->symbols[scope->count++] = (struct symbol){full_name, type, scope->at_call};
    return true;
}

bool scope_unknown(const struct scope *scope, const char *name, size_t length,
                   struct kiln_error *error)
{
    char word[64];
    snprintf(word, sizeof word, "%.*s", (int)length, name);
    const char *names[SCOPE_MAX_SLOTS + 1] = {0};
    for (int slot = 0; slot < scope->count; slot++)
        names[slot] = scope->symbols[slot].name;
    const char *nearest = text_nearest(word, names);
    if (nearest)
        return error_set(error, KILN_BAD_SPEC, "unknown name '%s'; did you mean '%s'?", word,
                         nearest);
    return error_set(error, KILN_BAD_SPEC, "unknown name '%s'; declare it before its use", word);
}

json_t *value_to_json(enum value_type type, union value value)
{
    if (type == VALUE_DTYPE && dtype_by_code(value.integer))
        return json_string(dtypes[value.integer].name);
    if (type == VALUE_BOOL)
        return json_boolean(value.integer);
    return type == VALUE_REAL ? json_real(value.real) : json_integer(value.integer);
}

void value_format(enum value_type type, union value value, char *text, size_t size)
{
    if (type == VALUE_DTYPE && dtype_by_code(value.integer))
        snprintf(text, size, "%s", dtypes[value.integer].name);
    else if (type == VALUE_BOOL)
        snprintf(text, size, "%s", value.integer ? "true" : "false");
    else if (type == VALUE_REAL)
        snprintf(text, size, "%g", value.real);
    else
        snprintf(text, size, "%" PRId64, value.integer);
}
