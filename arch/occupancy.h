/* How many waves of a kernel fit on one SIMD at a time. Thread-safe. */
#pragma once

#include "arch/arch.h"
#include "client/protocol/report.h"

/*
 * For a kernel as a result lists it: {"waves", "max_waves", "limited_by"}, which the caller
 * releases; NULL but on AMD. It is the most that any launch reaches: LDS is counted at the kernel's
 * largest block, and with none that is dynamic.
 */
json_t *occupancy_describe(const struct arch *arch, const struct kernel_info *kernel);
