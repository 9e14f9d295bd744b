/* How many waves of a kernel fit on one SIMD at a time. Thread-safe. */
#pragma once

#include "arch/arch.h"
#include "client/protocol/report.h"

/* Returns {"waves", "max_waves", "limited_by"}, which the caller releases, or NULL unless the GPU
 * is AMD's. `waves` is an upper bound: it assumes the largest thread block and no dynamic LDS. */
json_t *occupancy_describe(const struct arch *arch, const struct kernel_info *kernel);
