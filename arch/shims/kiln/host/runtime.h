/*
 * The calls of CUDA's runtime API that need more than HIP's name, because HIP's function takes
 * other arguments or would give an answer with another meaning. They use only what ROCm 6 has.
 */
#ifndef KILN_HOST_RUNTIME_H
#define KILN_HOST_RUNTIME_H

#include <kiln/compat/base.h>
#include <kiln/names/runtime.h>

#undef cudaDeviceGetAttribute
#undef cudaDriverGetVersion
#undef cudaFuncGetAttributes
#undef cudaGetDeviceProperties
#undef cudaMemsetParams
#undef cudaRuntimeGetVersion
#undef cudaStreamGetCaptureInfo

/*
 * ---- Questions about the device ----
 *
 * In the cuda dialect the device is the one that kernels were compiled for: it has 32-lane warps
 * and the capability of __CUDA_ARCH__. HIP's own answers would make a launcher size its thread
 * blocks for 64 lanes, or choose a kernel whose body an #if has removed.
 */

KILN_HOST_SUPPLY hipError_t cudaGetDeviceProperties(hipDeviceProp_t *properties, int device)
{
    hipError_t status = hipGetDeviceProperties(properties, device);
    if (status != hipSuccess)
        return status;
    /* HIP's member of this name does not hold the size for one compute unit. */
    properties->sharedMemPerMultiprocessor = properties->maxSharedMemoryPerMultiProcessor;
#ifdef KILN_DIALECT_CUDA
    properties->warpSize = warpSize;
    properties->major = KILN_CUDA_ARCH / 100;
    properties->minor = KILN_CUDA_ARCH / 10 % 10;
#endif
    return status;
}

KILN_HOST_SUPPLY hipError_t cudaDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute,
                                                   int device)
{
    /* names.txt numbers these. HIP is asked something else, so that it checks the arguments. */
    bool is_absent_feature = attribute >= 1000 && attribute < 1200;
    hipError_t status = hipDeviceGetAttribute(
        value, is_absent_feature ? hipDeviceAttributeWarpSize : attribute, device);
    if (status != hipSuccess)
        return status;
    if (is_absent_feature)
        *value = 0;
#ifdef KILN_DIALECT_CUDA
    if (attribute == hipDeviceAttributeWarpSize)
        *value = warpSize;
    if (attribute == hipDeviceAttributeComputeCapabilityMajor)
        *value = KILN_CUDA_ARCH / 100;
    if (attribute == hipDeviceAttributeComputeCapabilityMinor)
        *value = KILN_CUDA_ARCH / 10 % 10;
#endif
    return status;
}

template <class Kernel>
static hipError_t cudaFuncGetAttributes(hipFuncAttributes *attributes, Kernel *kernel)
{
    hipError_t status = hipFuncGetAttributes(attributes, (const void *)kernel);
#ifdef KILN_DIALECT_CUDA
    if (status == hipSuccess)
        attributes->binaryVersion = attributes->ptxVersion = KILN_CUDA_ARCH / 10;
#endif
    return status;
}

/* HIP's version numbers are so large that they would pass any test for a recent CUDA. */
#define KILN_VERSION_CALL(name)                          \
    KILN_HOST_SUPPLY hipError_t cuda##name(int *version) \
    {                                                    \
        hipError_t status = hip##name(version);          \
        if (status == hipSuccess)                        \
            *version = KILN_CUDA_VERSION;                \
        return status;                                   \
    }

KILN_VERSION_CALL(RuntimeGetVersion);
KILN_VERSION_CALL(DriverGetVersion);

#undef KILN_VERSION_CALL

/* ---- Calls with other arguments ---- */

#define KILN_RUNTIME_CALL(name, parameters, ...) \
    KILN_HOST_SUPPLY hipError_t name parameters  \
    {                                            \
        return __VA_ARGS__;                      \
    }

KILN_RUNTIME_CALL(cudaEventCreate, (hipEvent_t * event, unsigned flags = hipEventDefault),
                  hipEventCreateWithFlags(event, flags));
KILN_RUNTIME_CALL(cudaStreamWaitEvent, (hipStream_t stream, hipEvent_t event, unsigned flags = 0),
                  hipStreamWaitEvent(stream, event, flags));
KILN_RUNTIME_CALL(cudaStreamGetCaptureInfo,
                  (hipStream_t stream, hipStreamCaptureStatus *status,
                   unsigned long long *id = nullptr, hipGraph_t *graph = nullptr,
                   const hipGraphNode_t **dependencies = nullptr, size_t *count = nullptr),
                  hipStreamGetCaptureInfo_v2(stream, status, id, graph, dependencies, count));
KILN_RUNTIME_CALL(cudaMalloc3DArray,
                  (hipArray_t * array, const hipChannelFormatDesc *format, hipExtent extent,
                   unsigned flags = 0),
                  hipMalloc3DArray(array, format, extent, flags));
KILN_RUNTIME_CALL(cudaMemAdvise,
                  (const void *address, size_t size, hipMemoryAdvise advice, int device),
                  hipMemAdvise(address, size, advice, device));
KILN_RUNTIME_CALL(cudaMemPrefetchAsync,
                  (const void *address, size_t size, int device, hipStream_t stream = nullptr),
                  hipMemPrefetchAsync(address, size, device, stream));
KILN_RUNTIME_CALL(cudaGraphInstantiate,
                  (hipGraphExec_t * executable, hipGraph_t graph, unsigned long long flags = 0),
                  hipGraphInstantiateWithFlags(executable, graph, flags));
KILN_RUNTIME_CALL(cudaGraphInstantiate,
                  (hipGraphExec_t * executable, hipGraph_t graph, hipGraphNode_t *failed_node,
                   char *log, size_t log_size),
                  hipGraphInstantiate(executable, graph, failed_node, log, log_size));
KILN_RUNTIME_CALL(cudaGraphExecUpdate,
                  (hipGraphExec_t executable, hipGraph_t graph, hipGraphNode_t *failed_node,
                   hipGraphExecUpdateResult *result),
                  hipGraphExecUpdate(executable, graph, failed_node, result));

/* CUDA 13 names a place with a struct, where earlier releases take a device's number. */
namespace kiln_host
{
inline int device_of(hipMemLocation location)
{
    return location.type == hipMemLocationTypeDevice ? location.id : hipCpuDeviceId;
}
} // namespace kiln_host

KILN_RUNTIME_CALL(cudaMemAdvise,
                  (const void *address, size_t size, hipMemoryAdvise advice,
                   hipMemLocation location),
                  hipMemAdvise(address, size, advice, kiln_host::device_of(location)));
KILN_RUNTIME_CALL(cudaMemPrefetchAsync,
                  (const void *address, size_t size, hipMemLocation location, unsigned,
                   hipStream_t stream = nullptr),
                  hipMemPrefetchAsync(address, size, kiln_host::device_of(location), stream));

#undef KILN_RUNTIME_CALL

template <class Element>
hipError_t cudaMallocHost(Element **address, size_t size, unsigned flags = 0)
{
    return hipHostMalloc((void **)address, size, flags);
}

template <class Element>
hipError_t cudaHostGetDevicePointer(Element **on_device, void *on_host, unsigned flags)
{
    return hipHostGetDevicePointer((void **)on_device, on_host, flags);
}

template <class Info>
hipError_t cudaGraphExecUpdate(hipGraphExec_t executable, hipGraph_t graph, Info *info)
{
    *info = {};
    return hipGraphExecUpdate(executable, graph, &info->errorNode, &info->result);
}

template <class Kernel>
hipError_t cudaLaunchCooperativeKernel(Kernel *kernel, dim3 grid, dim3 block, void **arguments,
                                       size_t shared_bytes = 0, hipStream_t stream = nullptr)
{
    return hipLaunchCooperativeKernel((const void *)kernel, grid, block, arguments, shared_bytes,
                                      stream);
}

/* ---- Types ---- */

/* HIP's struct has its members in another order, so a list of values would fill the wrong ones. */
struct cudaMemsetParams : hipMemsetParams {
    cudaMemsetParams(void *address = nullptr, size_t row_bytes = 0, unsigned filler = 0,
                     unsigned element_bytes = 0, size_t columns = 0, size_t rows = 0)
    {
        dst = address;
        pitch = row_bytes;
        value = filler;
        elementSize = element_bytes;
        width = columns;
        height = rows;
    }
};

/* HIP describes only its own vectors as channels of a texture. For CUDA's it would give none. */
#ifdef KILN_DIALECT_CUDA
#define KILN_CHANNELS(Vector)                                              \
    template <> inline hipChannelFormatDesc hipCreateChannelDesc<Vector>() \
    {                                                                      \
        return hipCreateChannelDesc<kiln_hidden_##Vector>();               \
    }
#define KILN_CHANNELS_OF(name) KILN_CHANNELS(name##1) KILN_CHANNELS(name##2) KILN_CHANNELS(name##4)

KILN_CHANNELS_OF(char);
KILN_CHANNELS_OF(uchar);
KILN_CHANNELS_OF(short);
KILN_CHANNELS_OF(ushort);
KILN_CHANNELS_OF(int);
KILN_CHANNELS_OF(uint);
KILN_CHANNELS_OF(float);

#undef KILN_CHANNELS
#undef KILN_CHANNELS_OF
#endif

#endif
