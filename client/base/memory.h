/* Scoped ownership, and allocation for Kiln's own programs. The must_ functions end the process
 * when memory runs out, so code that is part of libkiln never calls them. */
#pragma once

#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Frees a pointer when its variable leaves scope, as jansson's json_auto_t does for JSON. */
#define AUTO_FREE __attribute__((cleanup(memory_free_variable)))
void memory_free_variable(void *variable);

/* Returns its argument, or ends the process if that is NULL. */
__attribute__((returns_nonnull)) void *must(void *allocated);

/* Returns memory that is filled with zeros. */
__attribute__((returns_nonnull)) void *must_alloc(size_t size);

/* Makes room for at least `count` items, and leaves the new ones uninitialized. A full array
 * doubles, so adding items one by one takes linear time. */
__attribute__((returns_nonnull)) void *must_resize(void *array, size_t count, size_t item_size);

/* Adds the last argument to an array, raises the count, and gives the new item's address. */
#define APPEND(items, count, ...)                                                                \
    ((items) = must_resize(items, (count) + 1, sizeof *(items)), (items)[count] = (__VA_ARGS__), \
     &(items)[(count)++])

/* Each of these returns new text that ends with a NUL. must_copy() returns NULL for NULL. */
char *must_copy(const char *text);
__attribute__((returns_nonnull)) char *must_copy_bytes(const void *data, size_t size);
__attribute__((returns_nonnull, format(printf, 1, 2))) char *must_format(const char *format, ...);

/* Makes jansson's allocations end the process too. Call it first in main(). */
void must_allocate_json(void);
