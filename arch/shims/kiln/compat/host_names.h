/* The names of CUDA's runtime API that are HIP's under another spelling. */
#ifndef KILN_COMPAT_HOST_NAMES_H
#define KILN_COMPAT_HOST_NAMES_H

#include <kiln/compat/base.h>
#include <kiln/names/runtime.h>

/* No macro, unlike the rest: ported projects often define this one as a constant of their own. */
extern const hipError_t cudaSuccess;

/* CUDA takes a kernel where HIP takes only its address as a void pointer. */
#define KILN_TAKES_KERNEL(name)                                            \
    template <class... Parameters, class... Arguments>                     \
    hipError_t name(void (*kernel)(Parameters...), Arguments... arguments) \
    {                                                                      \
        __builtin_trap();                                                  \
    }

KILN_TAKES_KERNEL(hipFuncSetAttribute);
KILN_TAKES_KERNEL(hipFuncSetCacheConfig);
KILN_TAKES_KERNEL(hipFuncSetSharedMemConfig);
KILN_TAKES_KERNEL(hipLaunchKernel);

#undef KILN_TAKES_KERNEL

template <class... Parameters>
hipError_t hipFuncGetAttributes(hipFuncAttributes *attributes, void (*kernel)(Parameters...))
{
    __builtin_trap();
}

#endif
