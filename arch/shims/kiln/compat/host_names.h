/* Maps the names of CUDA's runtime API to HIP's, where only the spelling differs. */
#ifndef KILN_COMPAT_HOST_NAMES_H
#define KILN_COMPAT_HOST_NAMES_H

#include <kiln/compat/base.h>
#include <kiln/names/runtime.h>

#ifdef KILN_HOST_RUNS
#include <kiln/host/runtime.h>
#else
/* Unlike the other names, this is not a macro: ported projects often define it as a constant. */
extern const hipError_t cudaSuccess;
#endif

/* These overloads take a kernel, as CUDA's functions do. HIP's take only a void pointer. */
#define KILN_TAKES_KERNEL(name, parameters, ...)              \
    template <class... Parameters> hipError_t name parameters \
    {                                                         \
        return name(__VA_ARGS__);                             \
    }
#define KILN_KERNEL_POINTER void (*kernel)(Parameters...)

KILN_TAKES_KERNEL(hipFuncGetAttributes, (hipFuncAttributes * attributes, KILN_KERNEL_POINTER),
                  attributes, (const void *)kernel);
KILN_TAKES_KERNEL(hipFuncSetAttribute, (KILN_KERNEL_POINTER, hipFuncAttribute attribute, int value),
                  (const void *)kernel, attribute, value);
KILN_TAKES_KERNEL(hipFuncSetCacheConfig, (KILN_KERNEL_POINTER, hipFuncCache_t config),
                  (const void *)kernel, config);
KILN_TAKES_KERNEL(hipFuncSetSharedMemConfig, (KILN_KERNEL_POINTER, hipSharedMemConfig config),
                  (const void *)kernel, config);
KILN_TAKES_KERNEL(hipLaunchKernel,
                  (KILN_KERNEL_POINTER, dim3 grid, dim3 block, void **arguments,
                   size_t shared_bytes = 0, hipStream_t stream = nullptr),
                  (const void *)kernel, grid, block, arguments, shared_bytes, stream);

#undef KILN_TAKES_KERNEL
#undef KILN_KERNEL_POINTER

#endif
