/* What a prebuild ends with. */
#pragma once

#include "tools/kiln/prebuild/build.h"

/*
 * Each failure's reason on standard error; then a table of kernels by targets and a summary, or all
 * of it as JSON if that is wanted. `bundle` describes the one that was written, or is NULL.
 */
void prebuild_report(const struct manifest *manifest, const struct build *builds,
                     const json_t *bundle);
