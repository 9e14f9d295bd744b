#include "client/base/base.h"

#include <malloc.h>

void memory_free_variable(void *variable)
{
    free(*(void **)variable);
}

void *must(void *allocated)
{
    if (!allocated) {
        fputs("kiln: out of memory\n", stderr);
        abort();
    }
    return allocated;
}

void *must_alloc(size_t size)
{
    return must(calloc(1, size ? size : 1));
}

void *must_resize(void *array, size_t count, size_t item_size)
{
    size_t room = malloc_usable_size(array) / item_size;
    if (array && count <= room)
        return array;
    return must(reallocarray(array, MAX(count, 2 * room + 1), item_size));
}

char *must_copy(const char *text)
{
    return text ? must(strdup(text)) : NULL;
}

char *must_copy_bytes(const void *data, size_t size)
{
    char *copy = must(malloc(size + 1));
    if (size > 0)
        memcpy(copy, data, size);
    copy[size] = '\0';
    return copy;
}

char *must_format(const char *format, ...)
{
    return must(FORMAT_NEW(format));
}

static void *must_malloc(size_t size)
{
    return must(malloc(size));
}

void must_allocate_json(void)
{
    json_set_alloc_funcs(must_malloc, free);
}
