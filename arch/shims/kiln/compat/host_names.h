/* Maps the names of CUDA's runtime API to HIP's, where only the spelling differs. */
#ifndef KILN_COMPAT_HOST_NAMES_H
#define KILN_COMPAT_HOST_NAMES_H

#include <kiln/compat/base.h>
#include <kiln/names/runtime.h>

/* Unlike the other names, this is not a macro: ported projects often define it as a constant. */
extern const hipError_t cudaSuccess;

/* These overloads take a kernel, as CUDA's functions do. HIP's take only a void pointer. */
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
