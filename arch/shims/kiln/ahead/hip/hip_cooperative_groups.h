/*
 * Takes the place of HIP's header for cooperative groups, which hipRTC already has built in. In the
 * cuda dialect it gives CUDA's cooperative groups.
 */
#include <kiln/compat/ported.h>

#if defined(KILN_DIALECT_CUDA)
#include <cooperative_groups.h>
#elif defined(KILN_HOST_CODE) && !defined(KILN_COOPERATIVE_GROUPS_H)
#include_next <hip/hip_cooperative_groups.h>
#endif
