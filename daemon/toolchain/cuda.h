/* Finding NVRTC. Every path that the answer rests on is watched: see cache/keys/watch.h. Calls
 * block. */
#ifndef KILN_DAEMON_CUDA_H
#define KILN_DAEMON_CUDA_H

#include "client/kiln.h"
#include "daemon/toolchain/layout.h"

/*
 * By a client's `cuda`, `cuda_runtime` and `cuda_home`, then the usual places; else no_toolchain.
 */
bool cuda_find(const json_t *hello, struct layout *layout, struct kiln_error *error);

#endif
