/* CUDA's driver API, for host code. */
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

struct alignas(64) CUtensorMap {
    cuuint64_t opaque[16];
};

#ifdef KILN_HOST_CODE
/* HIP defines this as a runtime error code, but sources overload on the two types of error. */
#undef CUDA_SUCCESS
typedef hipTextureObject_t CUtexObject;
#ifdef KILN_HOST_RUNS
#include <kiln/host/driver_twin.h>
#endif
#include <kiln/names/driver.h>

typedef cudaLaunchAttributeValue CUlaunchAttributeValue;

struct CUlaunchAttribute {
    CUlaunchAttributeID id;
    CUlaunchAttributeValue value;
};

struct CUlaunchConfig {
    unsigned gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, sharedMemBytes;
    CUstream hStream;
    CUlaunchAttribute *attrs;
    unsigned numAttrs;
};

#ifdef KILN_HOST_RUNS
#include <kiln/host/driver.h>
#endif
#endif

#endif
