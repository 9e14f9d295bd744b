/* The baseline's process, plain/main.c, on the same toolchain as the daemon. */
#pragma once

#include "tools/bench/process.h"

#include <jansson.h>
#include <stdint.h>

/* comgr's own cache is kept in `cache_folder`, or is off if that is NULL. */
struct process plain_start(const char *cache_folder);

/*
 * What hipRTC needs to compile a source as Kiln does: the target, the language, and the headers'
 * places. The caller may add to the list, and releases it.
 */
json_t *plain_options(void);

/* The time from hiprtcCreateProgram() to the code object, as the process itself measured it. */
int64_t plain_time_compile(const struct process *plain, const char *source, json_t *options);
