/* A head is tried with a sample source behind it, with and without its precompiled header. The
 * sample shows any #pragma that the head leaves in force, since the header may forget that. */
#pragma once

#include "daemon/backend/dependencies.h"

/* Returns the sample for a head that has read these files. The caller frees it. */
char *sample_write(const struct dependencies *dependencies);
