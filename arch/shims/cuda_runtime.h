/* CUDA's runtime API, for host code. Device code gets all that it needs from the prelude. */
#ifndef KILN_CUDA_RUNTIME_H
#define KILN_CUDA_RUNTIME_H

#include <kiln/compat/base.h>

#define CUDART_VERSION KILN_CUDA_VERSION
#define CUDART_CB
#define CUDARTAPI

/* Libraries test these to learn that the API is declared. */
#define __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_API_H__
#define __DRIVER_TYPES_H__

#ifdef KILN_HOST_CODE
#include <kiln/compat/host_names.h>
#include <kiln/names/runtime_extra.h>

/* <kiln/host/success.h> serves the remaining case. */
#if defined(KILN_DIALECT_CUDA) || !defined(KILN_HOST_RUNS)
#define cudaSuccess hipSuccess
#endif

#ifdef KILN_HOST_LAUNCH_VALUES_H
#include <kiln/names/launch_attributes.h>
#else
/* These are defined here because HIP's launch attributes lack those of recent NVIDIA GPUs. */
enum cudaLaunchAttributeID {
    cudaLaunchAttributeIgnore,
    cudaLaunchAttributeAccessPolicyWindow,
    cudaLaunchAttributeCooperative,
    cudaLaunchAttributeSynchronizationPolicy,
    cudaLaunchAttributeClusterDimension,
    cudaLaunchAttributeClusterSchedulingPolicyPreference,
    cudaLaunchAttributeProgrammaticStreamSerialization,
    cudaLaunchAttributeProgrammaticEvent,
    cudaLaunchAttributePriority,
};

union cudaLaunchAttributeValue {
    cudaAccessPolicyWindow accessPolicyWindow;
    int cooperative, syncPolicy, clusterSchedulingPolicyPreference;
    int programmaticStreamSerializationAllowed, priority;
    struct {
        unsigned x, y, z;
    } clusterDim;
    struct {
        cudaEvent_t event;
        int flags, triggerAtBlockStart;
    } programmaticEvent;
};

struct cudaLaunchAttribute {
    cudaLaunchAttributeID id;
    cudaLaunchAttributeValue val;
};

struct cudaLaunchConfig_t {
    dim3 gridDim, blockDim;
    size_t dynamicSmemBytes;
    cudaStream_t stream;
    cudaLaunchAttribute *attrs;
    unsigned numAttrs;
};
#endif

struct cudaGraphExecUpdateResultInfo {
    cudaGraphExecUpdateResult result;
    cudaGraphNode_t errorNode, errorFromNode;
};

#ifdef KILN_HOST_RUNS
#include <kiln/host/launch.h>
#endif
#endif

#endif
