/* A thread's asynchronous copy. Here it completes at once, so commit and wait do nothing. */
#ifndef KILN_CUDA_PIPELINE_PRIMITIVES_H
#define KILN_CUDA_PIPELINE_PRIMITIVES_H

#include <kiln/compat/base.h>

KILN_SUPPLY void __pipeline_memcpy_async(void *to, const void *from, size_t bytes, size_t zeros = 0)
{
    __builtin_memcpy(__builtin_assume_aligned(to, 4), __builtin_assume_aligned(from, 4),
                     bytes - zeros);
    __builtin_memset((char *)to + bytes - zeros, 0, zeros);
}

KILN_SUPPLY void __pipeline_commit() {}
KILN_SUPPLY void __pipeline_wait_prior(size_t) {}

#endif
