#include "client/base/codec.h"

#include "client/base/base.h"

/* Most of the functions here share a signature whose first parameter only some of them need. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

json_t *codec_write(const struct codec *codec, const void *value)
{
    json_t *json = codec->write(codec, value);
    return json ? json : json_null();
}

bool codec_read(const struct codec *codec, const json_t *json, void *value,
                struct kiln_error *error)
{
    return !json || json_is_null(json) || codec->read(codec, json, value, error);
}

void codec_clear(const struct codec *codec, void *value)
{
    if (codec->clear)
        codec->clear(codec, value);
    memset(value, 0, codec->size);
}

void codec_copy(const struct codec *codec, const void *value, void *copy)
{
    json_auto_t *json = codec_write(codec, value);
    codec_read(codec, json, copy, NULL);
}

static bool expected(const char *what, struct kiln_error *error)
{
    return error_set(error, KILN_BAD_SPEC, "expected %s", what);
}

static bool is_blank(const json_t *json)
{
    return !json_is_string(json) && !json_is_true(json) && json_integer_value(json) == 0 &&
           json_array_size(json) == 0 && json_object_size(json) == 0;
}

json_t *struct_write(const struct codec *codec, const void *value)
{
    json_t *object = json_object();
    for (const struct member *member = codec->members; member->name; member++) {
        json_auto_t *field = codec_write(member->codec, (const char *)value + member->offset);
        if (!member->is_optional || !is_blank(field))
            json_object_set_nocheck(object, member->name, field);
    }
    return object;
}

bool struct_read(const struct codec *codec, const json_t *json, void *value,
                 struct kiln_error *error)
{
    for (const struct member *member = codec->members; member->name; member++) {
        const json_t *field = json_object_get(json, member->name);
        if (!codec_read(member->codec, field, (char *)value + member->offset, error))
            return error_prefix(error, "%s", member->name);
    }
    return json_is_object(json) || expected("an object: {...}", error);
}

void struct_clear(const struct codec *codec, void *value)
{
    for (const struct member *member = codec->members; member->name; member++)
        codec_clear(member->codec, (char *)value + member->offset);
}

/* Every list has this layout, whatever the type of its items. */
struct __attribute__((may_alias)) list {
    char *items;
    size_t count;
};

json_t *list_write(const struct codec *codec, const void *value)
{
    const struct list *list = value;
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++)
        json_array_append_new(array, codec_write(codec->item, list->items + i * codec->item->size));
    return array;
}

bool list_read(const struct codec *codec, const json_t *json, void *value, struct kiln_error *error)
{
    struct list *list = value;
    list->count = json_array_size(json);
    /* The extra item is the NULL that ends a struct strings. */
    list->items = must_alloc((list->count + 1) * codec->item->size);
    for (size_t i = 0; i < list->count; i++) {
        void *item = list->items + i * codec->item->size;
        if (!codec->item->read(codec->item, json_array_get(json, i), item, error))
            return error_prefix(error, "item %zu", i);
    }
    return json_is_array(json) || expected("a list: [...]", error);
}

void list_clear(const struct codec *codec, void *value)
{
    const struct list *list = value;
    for (size_t i = 0; i < list->count; i++)
        codec_clear(codec->item, list->items + i * codec->item->size);
    free(list->items);
}

json_t *enum_write(const struct codec *codec, const void *value)
{
    return json_string(codec->names[*(const int *)value]);
}

bool enum_read(const struct codec *codec, const json_t *json, void *value, struct kiln_error *error)
{
    const char *name = json_string_value(json);
    size_t index = 0;
    if (!fields_choose("value", name ? name : "", codec->names, &index, error))
        return false;
    *(int *)value = (int)index;
    return true;
}

static json_t *text_write(const struct codec *codec, const void *value)
{
    return text_to_json(*(char *const *)value);
}

static bool text_read(const struct codec *codec, const json_t *json, void *value,
                      struct kiln_error *error)
{
    *(char **)value = must_copy(json_string_value(json));
    return json_is_string(json) || expected("a string", error);
}

static void text_clear(const struct codec *codec, void *value)
{
    free(*(char **)value);
}

static json_t *bool_write(const struct codec *codec, const void *value)
{
    return json_boolean(*(const bool *)value);
}

static bool bool_read(const struct codec *codec, const json_t *json, void *value,
                      struct kiln_error *error)
{
    return fields_as_boolean(json, value) || expected("true or false", error);
}

static json_t *integer_write(const struct codec *codec, const void *value)
{
    return json_integer(*(const int64_t *)value);
}

static bool integer_read(const struct codec *codec, const json_t *json, void *value,
                         struct kiln_error *error)
{
    return fields_as_integer(json, value) || expected("a whole number", error);
}

static json_t *map_write(const struct codec *codec, const void *value)
{
    json_t *object = json_object();
    MAP_FOR_EACH (pair, (const struct string_map *)value)
        json_object_set_new(object, pair->key, codec_write(&text_codec, &pair->value));
    return object;
}

static bool map_read(const struct codec *codec, const json_t *json, void *value,
                     struct kiln_error *error)
{
    const char *key = NULL;
    json_t *field = NULL;
    json_object_foreach ((json_t *)json, key, field) {
        if (!json_is_string(field) && !json_is_null(field))
            return error_set(error, KILN_BAD_SPEC, "%s: expected a string", key);
        map_set(value, key, json_string_value(field));
    }
    return json_is_object(json) || expected("an object: {...}", error);
}

static void map_release(const struct codec *codec, void *value)
{
    map_clear(value);
}

static json_t *json_write(const struct codec *codec, const void *value)
{
    return json_incref(*(json_t *const *)value);
}

static bool json_read(const struct codec *codec, const json_t *json, void *value,
                      struct kiln_error *error)
{
    *(json_t **)value = json_incref((json_t *)json);
    return true;
}

static void json_release(const struct codec *codec, void *value)
{
    json_decref(*(json_t **)value);
}

static json_t *class_write(const struct codec *codec, const void *value)
{
    enum kiln_class kind = *(const enum kiln_class *)value;
    return kind == KILN_CLASS_NONE ? NULL : json_string(kiln_class_name(kind));
}

static bool class_read(const struct codec *codec, const json_t *json, void *value,
                       struct kiln_error *error)
{
    enum kiln_class kind = failure_class_find(json_string_value(json));
    *(enum kiln_class *)value = kind;
    return kind != KILN_CLASS_NONE || expected("a failure class", error);
}

/* NOLINTEND(misc-unused-parameters) */

const struct codec text_codec = {text_write, text_read, text_clear, .size = sizeof(char *)};
const struct codec bool_codec = {bool_write, bool_read, .size = sizeof(bool)};
const struct codec integer_codec = {integer_write, integer_read, .size = sizeof(int64_t)};
const struct codec strings_codec = LIST_CODEC(&text_codec);
const struct codec map_codec = {map_write, map_read, map_release,
                                .size = sizeof(struct string_map)};
const struct codec json_codec = {json_write, json_read, json_release, .size = sizeof(json_t *)};
const struct codec class_codec = {class_write, class_read, .size = sizeof(enum kiln_class)};
