/*
 * Converts structs to and from JSON by a table of their members, so that a field's name is written
 * once and the compiler checks it:
 *
 *     struct point { char *label; int64_t x; };
 *     const struct codec point_codec =
 *         STRUCT_CODEC(struct point, OPTIONAL(struct point, label), MEMBER(struct point, x));
 *
 * A struct owns all that its members point to. Like strings.h, this is not for libkiln itself.
 */
#pragma once

#include "client/base/strings.h"
#include "client/kiln.h"

#include <jansson.h>
#include <stdint.h>

struct member {
    const char *name; /* NULL ends the table. */
    size_t offset;
    const struct codec *codec;
    bool is_optional; /* The JSON omits the member if it is null, false, 0 or empty. */
};

enum codec_kind {
    CODEC_CUSTOM, /* The codec's own functions convert the value, which owns no memory. */
    CODEC_TEXT,
    CODEC_BOOL,
    CODEC_INTEGER,
    CODEC_ENUM,
    CODEC_CLASS,
    CODEC_JSON,
    CODEC_MAP,
    CODEC_LIST,
    CODEC_STRUCT,
};

/* A codec describes one C type, so that its values can be written, read and freed. */
struct codec {
    enum codec_kind kind;
    size_t size;
    const struct member *members;        /* For a struct: its members. */
    const struct codec *item;            /* For a list: the codec of its items. */
    const char *const *names;            /* For an enum: the name of each value, and then NULL. */
    json_t *(*write)(const void *value); /* For a custom codec. NULL is written as null. */
    bool (*read)(const json_t *json, void *value, struct kiln_error *error);
};

/* Returns the value as JSON, which the caller releases. */
json_t *codec_write(const struct codec *codec, const void *value);

/* Fields that are unknown, absent or null are skipped, so *value holds the defaults beforehand.
 * Errors are bad_spec and name the field. Clear the value whether this works or not. */
bool codec_read(const struct codec *codec, const json_t *json, void *value,
                struct kiln_error *error);

/* Frees all that the value owns, and leaves it all zeros. */
void codec_clear(const struct codec *codec, void *value);

/* Makes a deep copy of a value. `copy` must be all zeros beforehand. */
void codec_copy(const struct codec *codec, const void *value, void *copy);

/* `json_codec` is for a json_t * that is passed along unread. */
extern const struct codec text_codec, bool_codec, integer_codec, strings_codec, map_codec,
    json_codec, class_codec;

/* clang-format off */
#define CODEC_OF(TYPE, NAME)                \
    _Generic(((TYPE *)0)->NAME,             \
        char *: &text_codec,                \
        bool: &bool_codec,                  \
        int64_t: &integer_codec,            \
        struct strings: &strings_codec,     \
        struct string_map: &map_codec,      \
        json_t *: &json_codec)

#define MEMBER_AS(TYPE, NAME, CODEC) {#NAME, offsetof(TYPE, NAME), CODEC, false}
#define OPTIONAL_AS(TYPE, NAME, CODEC) {#NAME, offsetof(TYPE, NAME), CODEC, true}
#define MEMBER(TYPE, NAME) MEMBER_AS(TYPE, NAME, CODEC_OF(TYPE, NAME))
#define OPTIONAL(TYPE, NAME) OPTIONAL_AS(TYPE, NAME, CODEC_OF(TYPE, NAME))

#define STRUCT_CODEC(TYPE, ...) \
    {CODEC_STRUCT, sizeof(TYPE), .members = (const struct member[]){__VA_ARGS__, {0}}}

/* A list is any struct of the form `{ITEM *items; size_t count;}`. */
#define LIST_CODEC(ITEM) {CODEC_LIST, sizeof(struct strings), .item = (ITEM)}
#define ENUM_CODEC(NAMES) {CODEC_ENUM, sizeof(int), .names = (NAMES)}
#define CUSTOM_CODEC(TYPE, WRITE, READ) {.size = sizeof(TYPE), .write = (WRITE), .read = (READ)}
/* clang-format on */
