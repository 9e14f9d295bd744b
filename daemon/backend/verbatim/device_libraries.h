/* A folder of device libraries that a verbatim spec names. clang chooses among them by listing the
 * folder, which no trace shows. So the key holds a digest of all their names and contents in place
 * of the path, and the compiler gets a private copy. Calls may wait for the disk. */
#pragma once

#include "daemon/backend/backend.h"

#define DEVICE_LIBRARIES_OPTION "--hip-device-lib-path="

/* Adds the option that stands for this folder to a unit that has its first of `pre_dirs`. */
bool device_libraries_add(struct unit *unit, const char *folder, struct kiln_error *error);

/* Points that option, if the request has it, at a copy of the folder. Returns false if it has set
 * the compilation's `fault`. */
bool device_libraries_show(struct compilation *compilation, struct worker_request *request);
