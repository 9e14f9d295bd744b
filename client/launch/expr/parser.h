/*
 * A parser reads a manifest: its fields, the names that it declares, and its expressions.
 * It keeps only the first error, with the place where that arose. After an error its functions
 * return harmless values and its loops end, so callers read on and ask parser_finish() once.
 *
 * A parser belongs to one thread. What it returns is owned by its scope or lent by the JSON.
 */
#pragma once

#include "client/launch/expr/expr.h"

/* A place is one step of the path to an error: "field", "field.name" or "field[index]". */
struct parser_place {
    const char *field;
    const char *name;
    int index; /* This is -1 outside a list. */
};

/* Start a parser with `scope` set and the rest zeroed. */
struct parser {
    struct scope *scope;
    bool at_call; /* Names that are declared while this is set have no value before a call. */
    struct kiln_error error;
    struct parser_place path[16];
    int depth;
    const char *text, *next; /* These are the expression in hand, and what is left of it. */
};

static inline bool parser_failed(const struct parser *parser)
{
    return parser->error.kind != KILN_CLASS_NONE;
}

/* Fails with the first error, if there was one, and puts its path before the message. */
bool parser_finish(struct parser *parser, struct kiln_error *error);

/* Returns the error for another function to fill, or NULL if the parser has failed already. */
struct kiln_error *parser_error(struct parser *parser);

/* Takes a message as printf() does, and makes it the parser's error unless there is one. */
#define parser_fail(parser, ...) error_set(parser_error(parser), KILN_BAD_SPEC, __VA_ARGS__)

/* An error between these calls has "field" in its path, or "field.name" if there is a name. */
void parser_enter(struct parser *parser, const char *field, const char *name);
void parser_leave(struct parser *parser);

/* These read one field of an object. A string must be present, and an absent boolean is false. A
 * choice is an index into `names`, a list that ends with NULL, and is 0 if the field is absent. */
void parser_require(struct parser *parser, const json_t *json, const char *field);
const char *parser_string(struct parser *parser, const json_t *json, const char *field);
bool parser_boolean(struct parser *parser, const json_t *json, const char *field);
size_t parser_choice(struct parser *parser, const json_t *json, const char *field,
                     const char *const *names);

/* A cursor visits the items of an object or a list, and keeps the parser's path up to date. */
struct cursor {
    struct parser *parser;
    json_t *container;
    struct parser_place place;
    json_t *json; /* This is the current item. */
};

/* These start before the first item of a field that may be absent, and may have `max` items. */
struct cursor parser_object(struct parser *parser, const json_t *json, const char *field,
                            size_t max);
struct cursor parser_list(struct parser *parser, const json_t *json, const char *field, size_t max);

/* Moves to the next item. Call it until it returns false. */
bool cursor_next(struct cursor *cursor);

/* Declares `name`, or `name.member` if `member` is not NULL, and returns its slot. */
int parser_declare(struct parser *parser, const char *name, const char *member,
                   enum value_type type);

/* Returns the slot as scope_find() does, but a name that was not declared is an error. */
int parser_find(struct parser *parser, const char *name, size_t length);

/* These flags say what an expression must be in the place where it stands. */
enum expr_need {
    EXPR_NUMBER = 0,
    EXPR_INTEGER = 1 << 0,
    EXPR_REAL = 1 << 1,     /* An integer is converted. */
    EXPR_CONSTANT = 1 << 2, /* The value must be known before a call. */
    EXPR_OR_POINTER = 1 << 3,
};

/* These parse an expression from its text, or from a JSON string, number or boolean. */
const struct expr *expr_parse_text(struct parser *parser, const char *text, unsigned needs);
const struct expr *expr_parse(struct parser *parser, const json_t *json, unsigned needs);

/* Parses a field. An absent one gives `otherwise`, or is an error if that is NULL. */
const struct expr *expr_parse_field(struct parser *parser, const json_t *json, const char *field,
                                    unsigned needs, const struct expr *otherwise);
