/* Puts the passes' objects together into the file that clang would have written. */
#pragma once

#include "client/cc/jobs.h"

/* Writes an object from the results of all jobs, which must have succeeded. */
bool output_write_object(const struct invocation *invocation, const struct jobs *jobs,
                         struct kiln_result *const *results, struct kiln_error *error);

/* Replaces a file at once, as clang does, unless it is a device such as /dev/null. */
bool output_write(const char *path, const void *data, size_t size, struct kiln_error *error);
