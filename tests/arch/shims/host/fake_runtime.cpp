// Takes the place of the HIP calls that need a GPU. It prints what it is given, and answers as a
// gfx950 would. A program's own functions win over libamdhip64's, which supplies all the rest.
#include <hip/hip_runtime_api.h>

#include <cstdio>
#include <map>
#include <string>

static std::map<const void *, std::string> &kernels()
{
    static std::map<const void *, std::string> by_handle;
    return by_handle;
}

static hipError_t last_error;
static dim3 next_grid, next_block;
static size_t next_shared_bytes;

// Every kernel of runtime.cu has a long as its second parameter.
static hipError_t launch(const char *how, const void *kernel, dim3 grid, dim3 block,
                         void **arguments, size_t shared_bytes)
{
    if (block.x == 0)
        return last_error = hipErrorInvalidConfiguration;
    printf("%s %s <<<%u, %u, %zu>>> %ld\n", how, kernels().at(kernel).c_str(), grid.x, block.x,
           shared_bytes, *(long *)arguments[1]);
    return hipSuccess;
}

extern "C" {

void __hipRegisterFunction(void *, const void *handle, char *, const char *name, unsigned, void *,
                           void *, void *, void *, int *)
{
    kernels()[handle] = name;
}

hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, hipStream_t)
{
    next_grid = grid;
    next_block = block;
    next_shared_bytes = shared_bytes;
    return hipSuccess;
}

hipError_t __hipPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes,
                                     hipStream_t *stream)
{
    *grid = next_grid;
    *block = next_block;
    *shared_bytes = next_shared_bytes;
    *stream = nullptr;
    return hipSuccess;
}

hipError_t hipLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                           size_t shared_bytes, hipStream_t)
{
    return launch("launch", kernel, grid, block, arguments, shared_bytes);
}

hipError_t hipLaunchCooperativeKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                                      unsigned shared_bytes, hipStream_t)
{
    return launch("cooperative", kernel, grid, block, arguments, shared_bytes);
}

hipError_t hipGetLastError()
{
    return last_error;
}

hipError_t hipFuncSetAttribute(const void *kernel, hipFuncAttribute attribute, int value)
{
    printf("set %s %d %d\n", kernels().at(kernel).c_str(), attribute, value);
    return hipSuccess;
}

hipError_t hipFuncGetAttributes(hipFuncAttributes *attributes, const void *kernel)
{
    attributes->numRegs = kernels().count(kernel);
    attributes->binaryVersion = 95;
    return hipSuccess;
}

hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *kernel, int,
                                                        size_t)
{
    *blocks = kernels().count(kernel);
    return hipSuccess;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int)
{
    *properties = {};
    properties->warpSize = 64;
    properties->major = 9;
    properties->minor = 5;
    properties->maxSharedMemoryPerMultiProcessor = 163840;
    return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute, int device)
{
    if (device != 0)
        return hipErrorInvalidDevice;
    *value = attribute == hipDeviceAttributeWarpSize                 ? 64
             : attribute == hipDeviceAttributeComputeCapabilityMajor ? 9
             : attribute == hipDeviceAttributeComputeCapabilityMinor ? 5
                                                                     : -1;
    return *value < 0 ? hipErrorInvalidValue : hipSuccess;
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t)
{
    printf("record %p\n", (void *)event);
    return hipSuccess;
}

hipError_t hipMalloc(void **address, size_t size)
{
    *address = (void *)0x7f0000001000;
    return size > 1ull << 40 ? hipErrorOutOfMemory : hipSuccess;
}

hipError_t hipMemsetD32(void *address, int value, size_t count)
{
    printf("fill %p %x %zu\n", address, value, count);
    return hipSuccess;
}
}
