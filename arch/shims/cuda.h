/* CUDA's driver API, declared for host code. */
#ifndef KILN_CUDA_H
#define KILN_CUDA_H

#include <cuda_runtime.h>

#define CUDA_VERSION CUDART_VERSION
#define CUDA_CB
#define CUDAAPI
#define __cuda_cuda_h__

typedef unsigned long long CUdeviceptr;
typedef __UINT32_TYPE__ cuuint32_t;
typedef __UINT64_TYPE__ cuuint64_t;

#ifdef KILN_HOST_CODE
#include <kiln/names/driver.h>
#endif

#endif
