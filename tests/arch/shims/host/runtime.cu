// Calls CUDA's runtime and driver APIs, and prints what they answer.
#include <cub/cub.cuh>
#include <cuda.h>
#include <cuda_fp8.h>
#include <cuda_profiler_api.h>
#include <cuda_runtime.h>
#include <curand_kernel.h>
#include <nvtx3/nvToolsExt.h>

#include <cstdio>

struct Mixed {
    char tag;
    float4 vector;
    __half2 pair;
    double3 point;
    __nv_fp8x4_e4m3 bytes;
    curandState random;
    cub::BlockReduce<float, 256>::TempStorage storage;
};

// The kernel's name spells out what a pass believes about layouts and warps, so that the host can
// launch it only if the passes agree.
template <size_t bytes, size_t alignment, int lanes, class... Types>
__global__ void probe(float *out, long number)
{
    *out = __shfl_down(float(number), 1) + cub::LaneId();
}

#ifdef __CUDACC__
constexpr int lanes = warpSize;
#else
constexpr int lanes = __AMDGCN_WAVEFRONT_SIZE;
#endif
static_assert(lanes == CUB_PTX_WARP_THREADS);

#define PROBE probe<sizeof(Mixed), alignof(Mixed), lanes, __half, __nv_bfloat162, int3>

__host__ __device__ int architecture()
{
#ifdef __CUDA_ARCH__
    return __CUDA_ARCH__;
#else
    return 0;
#endif
}

void launch_with(cudaLaunchAttribute attribute, int number)
{
    cudaLaunchConfig_t config = {dim3(3), dim3(96), 512, 0, &attribute, 1};
    switch (cudaError_t status = cudaLaunchKernelEx(&config, PROBE, nullptr, number)) {
    case cudaSuccess:
        break;
    default:
        printf("refused %s %s\n", cudaGetErrorName(status), cudaGetErrorName(cudaGetLastError()));
    }
}

void launch()
{
    float *out = nullptr;
    long number = 2;
    void *arguments[] = {&out, &number};
    (void)cudaFuncSetAttribute(PROBE, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 16);
    PROBE<<<1, 32, 16>>>(out, 1);
    (void)cudaLaunchKernel(PROBE, 2, {64, 1, 1}, arguments, 0, 0);
    (void)cudaLaunchCooperativeKernel(PROBE, 2, 64, arguments);

    cudaLaunchAttribute attribute = {cudaLaunchAttributeProgrammaticStreamSerialization};
    attribute.val.programmaticStreamSerializationAllowed = 1;
    launch_with(attribute, 3);
    attribute.id = cudaLaunchAttributeCooperative;
    attribute.val.cooperative = 1;
    launch_with(attribute, 4);
    attribute.id = cudaLaunchAttributeProgrammaticEvent;
    attribute.val.programmaticEvent.event = (cudaEvent_t)0x20;
    launch_with(attribute, 5);
    attribute.id = cudaLaunchAttributeClusterDimension;
    attribute.val.clusterDim = {1, 1, 1};
    launch_with(attribute, 6);
    attribute.val.clusterDim = {1, 2, 1};
    launch_with(attribute, 7);
}

void ask()
{
    cudaDeviceProp device;
    cudaFuncAttributes kernel;
    int warp, major, minor, clusters, blocks, version;
    if (cudaGetDeviceProperties(&device, 0) || cudaFuncGetAttributes(&kernel, PROBE) ||
        cudaDeviceGetAttribute(&warp, cudaDevAttrWarpSize, 0) ||
        cudaDeviceGetAttribute(&clusters, cudaDevAttrClusterLaunch, 0) ||
        cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, PROBE, 64, 0) ||
        cuDeviceComputeCapability(&major, &minor, 0) || cudaRuntimeGetVersion(&version) ||
        cudaProfilerStart())
        return;
    printf("warp %d %d\n", device.warpSize, warp);
    printf("capability %d.%d %d.%d %d\n", device.major, device.minor, major, minor,
           kernel.binaryVersion);
    printf("kernel found %d %d\n", kernel.numRegs, blocks);
    printf("shared %zu, clusters %d, version %d\n", device.sharedMemPerMultiprocessor, clusters,
           version);
}

void use_the_driver()
{
    CUdeviceptr address;
    const char *name;
    int value;
    CUresult status = cuMemAlloc(&address, 1ull << 50);
    cuGetErrorName(status, &name);
    printf("driver %s %d %d\n", name, status == CUDA_ERROR_OUT_OF_MEMORY,
           cuDeviceGetAttribute(&value, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 1) ==
               CUDA_ERROR_INVALID_DEVICE);
    if (cuMemAlloc(&address, 64) == CUDA_SUCCESS)
        cuMemsetD32(address + 8, 0xdeadbeef, 4);
}

int main()
{
    nvtxRangePushA("main");
    printf("architecture %d\n", architecture());
    launch();
    ask();
    use_the_driver();
    cudaChannelFormatDesc format = cudaCreateChannelDesc<ushort2>();
    cudaMemsetParams fill = {nullptr, 256, 7, 4, 64, 2};
    printf("channels %d %d %d, fill %u %zu\n", format.x, format.y, format.z, fill.value,
           fill.width);
    nvtxRangePop();
}
