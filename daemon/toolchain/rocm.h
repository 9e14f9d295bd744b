/* Finding ROCm. Every path that the answer rests on is watched: see cache/keys/watch.h. Calls
 * block. */
#ifndef KILN_DAEMON_ROCM_H
#define KILN_DAEMON_ROCM_H

#include "client/kiln.h"
#include "daemon/toolchain/layout.h"

/* By a client's `rocm`, `hip_runtime` and `rocm_path`, then the usual places; else no_toolchain. */
bool rocm_find(const json_t *hello, struct layout *layout, struct kiln_error *error);

#endif
