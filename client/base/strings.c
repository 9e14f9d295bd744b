#include "client/base/base.h"

void strings_insert(struct strings *list, size_t index, const char *text)
{
    list->items = must_resize(list->items, list->count + 2, sizeof *list->items);
    memmove(list->items + index + 1, list->items + index, (list->count - index) * sizeof(char *));
    list->items[index] = must_copy(text);
    list->items[++list->count] = NULL;
}

void strings_add(struct strings *list, const char *text)
{
    strings_insert(list, list->count, text);
}

void strings_addf(struct strings *list, const char *format, ...)
{
    AUTO_FREE char *text = must(FORMAT_NEW(format));
    strings_add(list, text);
}

void strings_add_array(struct strings *list, const char *const *texts)
{
    for (; *texts; texts++)
        strings_add(list, *texts);
}

void strings_add_all(struct strings *list, const struct strings *more)
{
    STRINGS_FOR_EACH (text, more)
        strings_add(list, text);
}

void strings_add_unique(struct strings *list, const char *text)
{
    if (!strings_contain(list, text))
        strings_add(list, text);
}

void strings_remove(struct strings *list, const char *text)
{
    for (size_t i = list->count; i-- > 0;) {
        if (!text_equals(list->items[i], text))
            continue;
        free(list->items[i]);
        memmove(list->items + i, list->items + i + 1, (list->count - i) * sizeof(char *));
        list->count--;
    }
}

bool strings_contain(const struct strings *list, const char *text)
{
    STRINGS_FOR_EACH (item, list) {
        if (text_equals(item, text))
            return true;
    }
    return false;
}

const char *strings_get(const struct strings *list, size_t index)
{
    return index < list->count ? list->items[index] : NULL;
}

char *strings_join(const struct strings *list, const char *separator)
{
    struct buffer joined = {0};
    for (size_t i = 0; i < list->count; i++)
        buffer_printf(&joined, "%s%s", i > 0 ? separator : "", list->items[i]);
    return buffer_finish(&joined);
}

struct strings strings_split(const char *text, const char *separators)
{
    struct strings parts = {0};
    AUTO_FREE char *copy = must_copy(text);
    for (char *rest = copy; rest;) {
        const char *part = strsep(&rest, separators);
        if (*part)
            strings_add(&parts, part);
    }
    return parts;
}

void strings_clear(struct strings *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free((void *)list->items);
    *list = (struct strings){0};
}

const struct string_pair *map_find(const struct string_map *map, const char *key)
{
    struct string_pair *pair = NULL;
    HASH_FIND_STR(map->first, key, pair);
    return pair;
}

const char *map_get(const struct string_map *map, const char *key)
{
    const struct string_pair *pair = map_find(map, key);
    return pair ? pair->value : NULL;
}

void map_set(struct string_map *map, const char *key, const char *value)
{
    struct string_pair *pair = (struct string_pair *)map_find(map, key);
    if (!pair) {
        pair = must_alloc(sizeof *pair + strlen(key) + 1);
        memcpy(pair->key, key, strlen(key) + 1);
        HASH_ADD_STR(map->first, key, pair);
    }
    AUTO_FREE char *replaced = pair->value;
    pair->value = must_copy(value);
}

void map_set_all(struct string_map *map, const struct string_map *more)
{
    MAP_FOR_EACH (pair, more)
        map_set(map, pair->key, pair->value);
}

static void drop_pair(struct string_map *map, struct string_pair *pair)
{
    HASH_DEL(map->first, pair);
    free(pair->value);
    free(pair);
}

void map_remove(struct string_map *map, const char *key)
{
    const struct string_pair *pair = map_find(map, key);
    if (pair)
        drop_pair(map, (struct string_pair *)pair);
}

static int compare_keys(const struct string_pair *a, const struct string_pair *b)
{
    return strcmp(a->key, b->key);
}

void map_sort(struct string_map *map)
{
    HASH_SORT(map->first, compare_keys);
}

size_t map_count(const struct string_map *map)
{
    return HASH_COUNT(map->first);
}

void map_clear(struct string_map *map)
{
    while (map->first)
        drop_pair(map, map->first);
}

void buffer_add(struct buffer *buffer, const void *bytes, size_t size)
{
    buffer->text = must_resize(buffer->text, buffer->size + size + 1, 1);
    if (size > 0)
        memcpy(buffer->text + buffer->size, bytes, size);
    buffer->size += size;
    buffer->text[buffer->size] = '\0';
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    AUTO_FREE char *text = must(FORMAT_NEW(format));
    buffer_add(buffer, text, strlen(text));
}

char *buffer_finish(struct buffer *buffer)
{
    return buffer->text ? buffer->text : must_copy("");
}
