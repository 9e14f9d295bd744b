/* The part of <cuda_runtime.h> that launches a kernel with attributes. */
#ifndef KILN_HOST_LAUNCH_H
#define KILN_HOST_LAUNCH_H

namespace kiln_host
{

/* Tells whether a launch can keep what an attribute promises. Hints can always be ignored. */
inline bool can_honour(const cudaLaunchAttribute &attribute)
{
    if (attribute.id != cudaLaunchAttributeClusterDimension)
        return attribute.id <= cudaLaunchAttributePriority;
    const auto &cluster = attribute.val.clusterDim;
    return cluster.x <= 1 && cluster.y <= 1 && cluster.z <= 1;
}

} // namespace kiln_host

/*
 * A launch that may overlap the previous kernel simply waits for it, and a programmatic event is
 * recorded when the kernel has ended. Both are later than they need be, which is safe.
 */
KILN_HOST_SUPPLY hipError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config,
                                                const void *kernel, void **arguments)
{
    bool is_cooperative = false;
    hipEvent_t event = nullptr;
    for (unsigned i = 0; i < config->numAttrs; i++) {
        const cudaLaunchAttribute &attribute = config->attrs[i];
        /* HIP refuses an empty thread block, so cudaGetLastError() reports the failure too. */
        if (!kiln_host::can_honour(attribute))
            return hipLaunchKernel(kernel, config->gridDim, dim3(0), arguments, 0, config->stream);
        if (attribute.id == cudaLaunchAttributeCooperative)
            is_cooperative = attribute.val.cooperative;
        if (attribute.id == cudaLaunchAttributeProgrammaticEvent)
            event = attribute.val.programmaticEvent.event;
    }
    hipError_t status =
        is_cooperative
            ? hipLaunchCooperativeKernel(kernel, config->gridDim, config->blockDim, arguments,
                                         config->dynamicSmemBytes, config->stream)
            : hipLaunchKernel(kernel, config->gridDim, config->blockDim, arguments,
                              config->dynamicSmemBytes, config->stream);
    return status == hipSuccess && event ? hipEventRecord(event, config->stream) : status;
}

/* The lambda converts each argument to the type of the kernel's parameter. */
template <class... Parameters, class... Arguments>
hipError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(Parameters...),
                              Arguments &&...arguments)
{
    return [&](Parameters... converted) {
        void *addresses[] = {(void *)__builtin_addressof(converted)..., nullptr};
        return cudaLaunchKernelExC(config, (const void *)kernel, addresses);
    }(static_cast<Arguments &&>(arguments)...);
}

#endif
