/* Compares a folder of device libraries with those that comgr embeds. Thread-safe. */
#pragma once

#include "client/hiprtc/api.h"

/* Returns true only if the folder holds exactly the bitcode of this library's comgr, under the same
 * names. Naming such a folder changes no object. `library` may be NULL. */
bool embedded_libraries_equal(const struct real *library, const char *folder);
