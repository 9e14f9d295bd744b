/* A prebuild as JUnit XML: a suite for each target, and a case in it for each kernel. */
#pragma once

#include "tools/kiln/prebuild/build.h"

bool junit_write(const char *path, const struct manifest *manifest, const struct build *builds,
                 struct kiln_error *error);
