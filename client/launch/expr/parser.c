#include "client/launch/expr/parser.h"

struct kiln_error *parser_error(struct parser *parser)
{
    return parser_failed(parser) ? NULL : &parser->error;
}

/* The path stops changing at the first error, so it still leads there when reading ends. */
static void enter(struct parser *parser, struct parser_place place)
{
    assert(parser->depth < (int)COUNT_OF(parser->path));
    if (!parser_failed(parser))
        parser->path[parser->depth++] = place;
}

void parser_enter(struct parser *parser, const char *field, const char *name)
{
    enter(parser, (struct parser_place){field, name, -1});
}

void parser_leave(struct parser *parser)
{
    if (!parser_failed(parser))
        parser->depth--;
}

bool parser_finish(struct parser *parser, struct kiln_error *error)
{
    if (!parser_failed(parser))
        return true;
    error_set(error, parser->error.kind, "%s", parser->error.message);
    for (int i = parser->depth - 1; i >= 0; i--) {
        struct parser_place place = parser->path[i];
        if (place.name)
            error_prefix(error, "%s.%s", place.field, place.name);
        else if (place.index >= 0)
            error_prefix(error, "%s[%d]", place.field, place.index);
        else
            error_prefix(error, "%s", place.field);
    }
    return false;
}

/* ---- Fields ---- */

void parser_require(struct parser *parser, const json_t *json, const char *field)
{
    const json_t *value = json_object_get(json, field);
    if (!value || json_is_null(value))
        parser_fail(parser, "'%s' is missing", field);
}

const char *parser_string(struct parser *parser, const json_t *json, const char *field)
{
    const char *value = "";
    parser_require(parser, json, field);
    fields_string(json, field, &value, parser_error(parser));
    return value;
}

bool parser_boolean(struct parser *parser, const json_t *json, const char *field)
{
    bool value = false;
    fields_boolean(json, field, &value, parser_error(parser));
    return value;
}

size_t parser_choice(struct parser *parser, const json_t *json, const char *field,
                     const char *const *names)
{
    const char *name = names[0];
    size_t index = 0;
    fields_string(json, field, &name, parser_error(parser));
    return fields_choose(field, name, names, &index, parser_error(parser)) ? index : 0;
}

static struct cursor start(struct parser *parser, json_t *container, const char *field, size_t max)
{
    if (json_object_size(container) > max || json_array_size(container) > max)
        parser_fail(parser, "'%s' may have at most %zu entries", field, max);
    return (struct cursor){parser, container, .place = {field, NULL, -1}};
}

struct cursor parser_object(struct parser *parser, const json_t *json, const char *field,
                            size_t max)
{
    json_t *object = NULL;
    fields_object(json, field, &object, parser_error(parser));
    return start(parser, object, field, max);
}

struct cursor parser_list(struct parser *parser, const json_t *json, const char *field, size_t max)
{
    json_t *list = NULL;
    fields_array(json, field, &list, parser_error(parser));
    return start(parser, list, field, max);
}

bool cursor_next(struct cursor *cursor)
{
    struct parser_place *place = &cursor->place;
    json_t *container = cursor->container;
    if (cursor->json)
        parser_leave(cursor->parser);
    cursor->json = json_array_get(container, (size_t)++place->index);
    if (json_is_object(container)) {
        void *next = place->name
                         ? json_object_iter_next(container, json_object_key_to_iter(place->name))
                         : json_object_iter(container);
        place->name = json_object_iter_key(next);
        cursor->json = json_object_iter_value(next);
    }
    if (cursor->json)
        enter(cursor->parser, *place);
    return cursor->json && !parser_failed(cursor->parser);
}

/* ---- The scope's names ---- */

void scope_clear(struct scope *scope)
{
    for (int slot = 0; slot < scope->count; slot++)
        free(scope->symbols[slot].name);
    while (scope->newest_expr) {
        struct expr *older = scope->newest_expr->older;
        free(scope->newest_expr);
        scope->newest_expr = older;
    }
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

static void check_new_name(struct parser *parser, const char *name)
{
    enum value_type type;
    union value value;
    if (!text_is_identifier(name))
        parser_fail(parser, "'%s' is not a name: use letters, digits and _", name);
    if (scope_find(parser->scope, name, strlen(name)) >= 0 || value_from_name(name, &type, &value))
        parser_fail(parser, "the name '%s' is already taken", name);
}

int parser_declare(struct parser *parser, const char *name, const char *member,
                   enum value_type type)
{
    struct scope *scope = parser->scope;
    if (!member)
        check_new_name(parser, name);
    if (scope->count == SCOPE_MAX_SLOTS)
        error_set(parser_error(parser), KILN_TOO_LARGE, "more than %d names", SCOPE_MAX_SLOTS);
    if (parser_failed(parser))
        return 0;
    char *full_name = member ? text_format("%s.%s", name, member) : strdup(name);
    if (!full_name) {
        error_no_memory(&parser->error);
        return 0;
    }
    scope->symbols[scope->count] = (struct symbol){full_name, type, parser->at_call};
    return scope->count++;
}

int parser_find(struct parser *parser, const char *name, size_t length)
{
    int found = scope_find(parser->scope, name, length);
    if (found >= 0)
        return found;
    char word[64];
    snprintf(word, sizeof word, "%.*s", (int)length, name);
    const char *names[SCOPE_MAX_SLOTS + 1] = {0};
    for (int slot = 0; slot < parser->scope->count; slot++)
        names[slot] = parser->scope->symbols[slot].name;
    const char *nearest = text_nearest(word, names);
    if (nearest)
        parser_fail(parser, "unknown name '%s'; did you mean '%s'?", word, nearest);
    else
        parser_fail(parser, "unknown name '%s'; declare it before its use", word);
    return 0;
}
