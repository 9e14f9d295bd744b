// A kernel and its launcher, written for CUDA. hipcc stops at the first line.
#include <cuda_fp16.h>
#include <cuda_runtime.h>

__global__ void halve(__half *x)
{
    x[threadIdx.x] = __float2half(__half2float(x[threadIdx.x]) / 2);
}

cudaError_t launch(__half *x, int count, cudaStream_t stream)
{
    halve<<<1, count, 0, stream>>>(x);
    return cudaGetLastError();
}
