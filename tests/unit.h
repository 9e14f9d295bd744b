/* cmocka with the headers that it needs first, and what several unit tests share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define assert_contains(text, part)                      \
    do {                                                 \
        if (!strstr(text, part))                         \
            fail_msg("'%s' is not in '%s'", part, text); \
    } while (0)

/* A number below `bound`, from a sequence that is the same for one seed on every machine. */
static inline size_t unit_random(uint64_t *seed, size_t bound)
{
    *seed = *seed * UINT64_C(6364136223846793005) + 1;
    return (size_t)(*seed >> 33) % bound;
}
