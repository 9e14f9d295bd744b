#include "client/launch/plan/rule.h"

#include "client/base/base.h"
#include "client/launch/plan/entries.h"

/* Finds the first "{name}" in a text. Returns where its name starts, or NULL. */
static const char *next_placeholder(const char *text, size_t *length)
{
    const char *open = strchr(text, '{');
    const char *close = open ? strchr(open, '}') : NULL;
    if (!close)
        return NULL;
    *length = (size_t)(close - open - 1);
    return open + 1;
}

static bool resolve_placeholders(struct rule *rule, const struct scope *scope,
                                 struct kiln_error *error)
{
    size_t length = 0;
    for (const char *name = rule->message; (name = next_placeholder(name, &length));) {
        int slot = scope_find(scope, name, length);
        if (slot < 0)
            return scope_unknown(scope, name, length, error) || error_prefix(error, "message");
        if (slot >= rule->slot_end)
            rule->slot_end = slot + 1;
        name += length;
    }
    return true;
}

static bool read_rule(void *context, const char *name, json_t *entry, struct kiln_error *error)
{
    (void)name;
    static const char *const fields[] = {"require", "class", "message", NULL};
    static const char *const classes[] = {"bad_spec", "dtype_mismatch", NULL};
    struct rules *rules = context;
    struct rule *rule = &rules->items[rules->count++];
    const char *class_name = classes[0];
    if (!fields_check(entry, fields, error) || !fields_string(entry, "class", &class_name, error) ||
        !expr_field(rules->scope, entry, "require", EXPR_INTEGER | EXPR_REQUIRED, &rule->require,
                    error) ||
        !entries_require(entry, "message", error) ||
        !fields_string(entry, "message", &rule->message, error))
        return false;
    rule->kind = failure_class_find(class_name);
    if (rule->kind != KILN_BAD_SPEC && rule->kind != KILN_DTYPE_MISMATCH)
        return fields_unknown("class", class_name, classes, error);
    rule->slot_end = rule->require->slot_end;
    return resolve_placeholders(rule, rules->scope, error);
}

bool rules_read(struct rules *rules, struct scope *scope, const json_t *parent, const char *field,
                struct kiln_error *error)
{
    rules->scope = scope;
    return entries_of_array(parent, field, RULES_MAX, read_rule, rules, error);
}

static bool report(const struct rule *rule, const struct scope *scope, const union value *values,
                   struct kiln_error *error)
{
    if (!error)
        return false;
    error->message[0] = '\0';
    const char *rest = rule->message;
    size_t length = 0;
    for (const char *name; (name = next_placeholder(rest, &length)); rest = name + length + 1) {
        char value[32];
        int slot = scope_find(scope, name, length);
        value_format(scope->symbols[slot].type, values[slot], value, sizeof value);
        error_set(error, rule->kind, "%s%.*s%s", error->message, (int)(name - 1 - rest), rest,
                  value);
    }
    return error_set(error, rule->kind, "%s%s", error->message, rest);
}

bool rules_check(const struct rules *rules, const union value *values, int after, int up_to,
                 struct kiln_error *error)
{
    for (const struct rule *rule = rules->items; rule < rules->items + rules->count; rule++) {
        union value holds;
        if (rule->slot_end <= after || rule->slot_end > up_to)
            continue;
        if (!expr_eval(rule->require, values, &holds, error))
            return false;
        if (!holds.integer)
            return report(rule, rules->scope, values, error);
    }
    return true;
}
