/* A cache holds code that will run on the user's GPUs, so nobody else may be able to write it. Root
 * is trusted, as it can write anything. Thread-safe; calls may wait for the disk. */
#pragma once

#include "client/base/base.h"

/* Fails with `forbidden` if another user owns the folder or the store in it, or could write them. A
 * folder that is not there passes. */
bool ownership_check(const char *folder, struct kiln_error *error);

/* Keeps others from writing a folder of this user's that is still empty, as a new volume is. */
void ownership_claim(const char *folder);
