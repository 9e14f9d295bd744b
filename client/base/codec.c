#include "client/base/codec.h"

#include "client/base/base.h"

const struct codec text_codec = {CODEC_TEXT, .size = sizeof(char *)};
const struct codec bool_codec = {CODEC_BOOL, .size = sizeof(bool)};
const struct codec integer_codec = {CODEC_INTEGER, .size = sizeof(int64_t)};
const struct codec strings_codec = LIST_CODEC(&text_codec);
const struct codec map_codec = {CODEC_MAP, .size = sizeof(struct string_map)};
const struct codec json_codec = {CODEC_JSON, .size = sizeof(json_t *)};
const struct codec class_codec = {CODEC_CLASS, .size = sizeof(enum kiln_class)};

/* Every list has this layout, whatever the type of its items. */
struct __attribute__((may_alias)) list {
    char *items;
    size_t count;
};

/* ---- Writing ---- */

static bool is_blank(const json_t *json)
{
    return !json_is_string(json) && !json_is_true(json) && json_integer_value(json) == 0 &&
           json_array_size(json) == 0 && json_object_size(json) == 0;
}

static json_t *write_struct(const struct member *members, const char *value)
{
    json_t *object = json_object();
    for (const struct member *member = members; member->name; member++) {
        json_auto_t *field = codec_write(member->codec, value + member->offset);
        if (!member->is_optional || !is_blank(field))
            json_object_set_nocheck(object, member->name, field);
    }
    return object;
}

static json_t *write_list(const struct codec *item, const struct list *list)
{
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++)
        json_array_append_new(array, codec_write(item, list->items + i * item->size));
    return array;
}

static json_t *write_map(const struct string_map *map)
{
    json_t *object = json_object();
    MAP_FOR_EACH (pair, map)
        json_object_set_new(object, pair->key, codec_write(&text_codec, &pair->value));
    return object;
}

/* Returns NULL for a value that JSON shows as null. */
static json_t *write_value(const struct codec *codec, const void *value)
{
    switch (codec->kind) {
    case CODEC_TEXT:
        return text_to_json(*(char *const *)value);
    case CODEC_BOOL:
        return json_boolean(*(const bool *)value);
    case CODEC_INTEGER:
        return json_integer(*(const int64_t *)value);
    case CODEC_ENUM:
        return json_string(codec->names[*(const int *)value]);
    case CODEC_CLASS: {
        enum kiln_class class = *(const enum kiln_class *)value;
        return class == KILN_CLASS_NONE ? NULL : json_string(kiln_class_name(class));
    }
    case CODEC_JSON:
        return json_incref(*(json_t *const *)value);
    case CODEC_MAP:
        return write_map(value);
    case CODEC_LIST:
        return write_list(codec->item, value);
    case CODEC_STRUCT:
        return write_struct(codec->members, value);
    default:
        return codec->write(value);
    }
}

json_t *codec_write(const struct codec *codec, const void *value)
{
    json_t *json = write_value(codec, value);
    return json ? json : json_null();
}

/* ---- Reading ---- */

static bool read_value(const struct codec *codec, const json_t *json, void *value,
                       struct kiln_error *error);

static bool expected(const char *what, struct kiln_error *error)
{
    return error_set(error, KILN_BAD_SPEC, "expected %s", what);
}

static bool read_struct(const struct member *members, const json_t *json, char *value,
                        struct kiln_error *error)
{
    for (const struct member *member = members; member->name; member++) {
        const json_t *field = json_object_get(json, member->name);
        if (!codec_read(member->codec, field, value + member->offset, error))
            return error_prefix(error, "%s", member->name);
    }
    return json_is_object(json) || expected("an object: {...}", error);
}

static bool read_list(const struct codec *item, const json_t *json, struct list *list,
                      struct kiln_error *error)
{
    list->count = json_array_size(json);
    /* The extra item is the NULL that ends a struct strings. */
    list->items = must_alloc((list->count + 1) * item->size);
    for (size_t i = 0; i < list->count; i++) {
        if (!read_value(item, json_array_get(json, i), list->items + i * item->size, error))
            return error_prefix(error, "item %zu", i);
    }
    return json_is_array(json) || expected("a list: [...]", error);
}

static bool read_map(const json_t *json, struct string_map *map, struct kiln_error *error)
{
    const char *key = NULL;
    json_t *field = NULL;
    json_object_foreach ((json_t *)json, key, field) {
        if (!json_is_string(field) && !json_is_null(field))
            return error_set(error, KILN_BAD_SPEC, "%s: expected a string", key);
        map_set(map, key, json_string_value(field));
    }
    return json_is_object(json) || expected("an object: {...}", error);
}

static bool read_value(const struct codec *codec, const json_t *json, void *value,
                       struct kiln_error *error)
{
    const char *text = json_string_value(json);
    size_t index = 0;
    switch (codec->kind) {
    case CODEC_TEXT:
        *(char **)value = must_copy(text);
        return text || expected("a string", error);
    case CODEC_BOOL:
        return fields_as_boolean(json, value) || expected("true or false", error);
    case CODEC_INTEGER:
        return fields_as_integer(json, value) || expected("a whole number", error);
    case CODEC_ENUM:
        if (!fields_choose("value", text ? text : "", codec->names, &index, error))
            return false;
        *(int *)value = (int)index;
        return true;
    case CODEC_CLASS:
        *(enum kiln_class *)value = failure_class_find(text);
        return *(enum kiln_class *)value != KILN_CLASS_NONE || expected("a failure class", error);
    case CODEC_JSON:
        *(json_t **)value = json_incref((json_t *)json);
        return true;
    case CODEC_MAP:
        return read_map(json, value, error);
    case CODEC_LIST:
        return read_list(codec->item, json, value, error);
    case CODEC_STRUCT:
        return read_struct(codec->members, json, value, error);
    default:
        return codec->read(json, value, error);
    }
}

bool codec_read(const struct codec *codec, const json_t *json, void *value,
                struct kiln_error *error)
{
    return !json || json_is_null(json) || read_value(codec, json, value, error);
}

/* ---- Freeing and copying ---- */

void codec_clear(const struct codec *codec, void *value)
{
    if (codec->kind == CODEC_TEXT) {
        free(*(char **)value);
    } else if (codec->kind == CODEC_JSON) {
        json_decref(*(json_t **)value);
    } else if (codec->kind == CODEC_MAP) {
        map_clear(value);
    } else if (codec->kind == CODEC_LIST) {
        const struct list *list = value;
        for (size_t i = 0; i < list->count; i++)
            codec_clear(codec->item, list->items + i * codec->item->size);
        free(list->items);
    } else if (codec->kind == CODEC_STRUCT) {
        for (const struct member *member = codec->members; member->name; member++)
            codec_clear(member->codec, (char *)value + member->offset);
    }
    memset(value, 0, codec->size);
}

void codec_copy(const struct codec *codec, const void *value, void *copy)
{
    json_auto_t *json = codec_write(codec, value);
    codec_read(codec, json, copy, NULL);
}
