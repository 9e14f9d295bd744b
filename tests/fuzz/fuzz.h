/*
 * What the fuzz targets share. Each is one function, which libFuzzer or replay.c calls. Beyond not
 * crashing, a target states with require() what must hold of whatever its parser accepts.
 */
#ifndef KILN_TESTS_FUZZ_H
#define KILN_TESTS_FUZZ_H

#include "client/base/file.h"
#include "client/base/memory.h"

#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define require(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "%s: not so: %s\n", __FILE__, #condition), abort()))

static inline void require_explained(const struct kiln_error *error)
{
    require(error->kind != KILN_CLASS_NONE && error->message[0] != '\0');
}

/* The path of a file that holds the input, until the next call. */
static inline const char *fuzz_as_file(const uint8_t *data, size_t size)
{
    static int fd = -1;
    static char path[32];
    if (fd < 0)
        snprintf(path, sizeof path, "/proc/self/fd/%d", fd = memfd_create("input", 0));
    require(ftruncate(fd, 0) == 0 && pwrite(fd, data, size, 0) == (ssize_t)size);
    return path;
}

#endif
