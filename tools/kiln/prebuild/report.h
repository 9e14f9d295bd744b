/* Writes the outcomes of a prebuild: for people, as JSON, and as JUnit XML. */
#pragma once

#include "tools/kiln/prebuild/builds.h"

/*
 * Prints each failure's reason on standard error, and then a table of kernels by targets, or JSON
 * if that is wanted. `bundle` is what export_keys() returned, or NULL if no bundle was written.
 */
void report_print(const struct builds *builds, const json_t *bundle);

/* Writes a suite for each target, with a case for each kernel. */
bool report_write_junit(const struct builds *builds, const char *path, struct kiln_error *error);
