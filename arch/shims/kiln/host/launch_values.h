/*
 * Includes HIP's runtime API, and adds CUDA's members to its union of launch attributes, which has
 * room for them. Ported projects declare cudaLaunchAttribute to be HIP's type, so in the hip
 * dialect it must be. The members get names of Kiln's own, since a later HIP may add some of them
 * itself.
 */
#ifndef KILN_HOST_LAUNCH_VALUES_H
#define KILN_HOST_LAUNCH_VALUES_H

#define syncPolicy                      \
    syncPolicy;                         \
    struct {                            \
        unsigned x, y, z;               \
    } kiln_cluster;                     \
    struct {                            \
        hipEvent_t event;               \
        int flags, triggerAtBlockStart; \
    } kiln_event;                       \
    int kiln_hint
#include <hip/hip_runtime_api.h>
#undef syncPolicy

#endif
