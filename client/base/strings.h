/* Three containers of text: a list, a map and a growing buffer. Each starts as all zeros, owns
 * copies of what it is given, and belongs to one thread while it changes. They end the process when
 * memory runs out, so libkiln itself does not use them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <uthash.h>

struct strings {
    char **items; /* A NULL follows the last item. An empty list may have no array. */
    size_t count;
};

/* Declares a variable that is cleared when it leaves scope. */
#define AUTO_STRINGS __attribute__((cleanup(strings_clear))) struct strings

#define STRINGS_FOR_EACH(item, list)                                                          \
    for (char *const *item##_at = (list)->items, *(item); item##_at && ((item) = *item##_at); \
         item##_at++)

/* Adds each argument after the first to the list. */
#define STRINGS_ADD(list, ...) strings_add_array(list, (const char *const[]){__VA_ARGS__, NULL})

void strings_add(struct strings *list, const char *text);
__attribute__((format(printf, 2, 3))) void strings_addf(struct strings *list, const char *format,
                                                        ...);
void strings_add_array(struct strings *list, const char *const *texts); /* Stops at a NULL. */
void strings_add_all(struct strings *list, const struct strings *more);
void strings_add_unique(struct strings *list, const char *text);
void strings_insert(struct strings *list, size_t index, const char *text);
void strings_remove(struct strings *list, const char *text); /* Removes every equal item. */
bool strings_contain(const struct strings *list, const char *text);
void strings_clear(struct strings *list);

/* Returns NULL past the end. */
const char *strings_get(const struct strings *list, size_t index);

/* Returns the items with the separator between them. The caller frees the text. */
char *strings_join(const struct strings *list, const char *separator);

/* Returns the parts between any of the separators, without the empty ones. NULL has no parts. */
struct strings strings_split(const char *text, const char *separators);

struct string_pair {
    char *value; /* May be NULL. */
    UT_hash_handle hh;
    char key[];
};

/* A map keeps its keys in the order in which they were first set. */
struct string_map {
    struct string_pair *first;
};

#define AUTO_MAP __attribute__((cleanup(map_clear))) struct string_map

#define MAP_FOR_EACH(pair, map) \
    for (const struct string_pair *(pair) = (map)->first; pair; (pair) = (pair)->hh.next)

void map_set(struct string_map *map, const char *key, const char *value);
void map_set_all(struct string_map *map, const struct string_map *more);
void map_remove(struct string_map *map, const char *key);
void map_sort(struct string_map *map); /* Sorts the pairs by key. */
size_t map_count(const struct string_map *map);
void map_clear(struct string_map *map);

/* Both return NULL for a key that is absent. */
const struct string_pair *map_find(const struct string_map *map, const char *key);
const char *map_get(const struct string_map *map, const char *key);

struct buffer {
    char *text; /* NULL until something is added. */
    size_t size;
};

void buffer_add(struct buffer *buffer, const void *bytes, size_t size);
__attribute__((format(printf, 2, 3))) void buffer_printf(struct buffer *buffer, const char *format,
                                                         ...);

/* Returns the text, which is never NULL and which the caller frees. */
char *buffer_finish(struct buffer *buffer);
