/* The calls of CUDA's driver API that are more than the twin of one function of HIP's. */
#ifndef KILN_HOST_DRIVER_H
#define KILN_HOST_DRIVER_H

#define KILN_DRIVER_CALL(name, parameters, ...) \
    KILN_HOST_SUPPLY CUresult name parameters   \
    {                                           \
        return CUresult(__VA_ARGS__);           \
    }

KILN_DRIVER_CALL(cuDriverGetVersion, (int *version), cudaDriverGetVersion(version));
KILN_DRIVER_CALL(cuDeviceGetAttribute, (int *value, CUdevice_attribute attribute, CUdevice device),
                 cudaDeviceGetAttribute(value, attribute, device));
KILN_DRIVER_CALL(cuFuncSetAttribute, (CUfunction kernel, CUfunction_attribute attribute, int value),
                 hipFuncSetAttribute(kernel, hipFuncAttribute(attribute), value));
KILN_DRIVER_CALL(cuMemAlloc, (CUdeviceptr * address, size_t size),
                 hipMalloc((void **)address, size));
KILN_DRIVER_CALL(cuMemAllocAsync, (CUdeviceptr * address, size_t size, CUstream stream),
                 hipMallocAsync((void **)address, size, stream));
KILN_DRIVER_CALL(cuMemAllocFromPoolAsync,
                 (CUdeviceptr * address, size_t size, CUmemoryPool pool, CUstream stream),
                 hipMallocFromPoolAsync((void **)address, size, pool, stream));
KILN_DRIVER_CALL(cuMemAllocManaged, (CUdeviceptr * address, size_t size, unsigned flags),
                 hipMallocManaged((void **)address, size, flags));
KILN_DRIVER_CALL(cuMemHostAlloc, (void **address, size_t size, unsigned flags),
                 hipHostMalloc(address, size, flags));
KILN_DRIVER_CALL(cuMemcpy, (CUdeviceptr to, CUdeviceptr from, size_t size),
                 hipMemcpy((void *)to, (void *)from, size, hipMemcpyDefault));
KILN_DRIVER_CALL(cuMemcpyAsync, (CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream),
                 hipMemcpyAsync((void *)to, (void *)from, size, hipMemcpyDefault, stream));
KILN_DRIVER_CALL(cuStreamWaitValue32,
                 (CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags),
                 hipStreamWaitValue32(stream, (void *)address, value, flags, ~cuuint32_t(0)));
KILN_DRIVER_CALL(cuStreamWaitValue64,
                 (CUstream stream, CUdeviceptr address, cuuint64_t value, unsigned flags),
                 hipStreamWaitValue64(stream, (void *)address, value, flags, ~cuuint64_t(0)));

#undef KILN_DRIVER_CALL

KILN_HOST_SUPPLY CUresult cuDeviceComputeCapability(int *major, int *minor, CUdevice device)
{
    CUresult status = cuDeviceGetAttribute(major, cudaDevAttrComputeCapabilityMajor, device);
    return status ? status : cuDeviceGetAttribute(minor, cudaDevAttrComputeCapabilityMinor, device);
}

#endif
