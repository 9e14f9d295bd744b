/* The Kiln under test: the one built beside this program, with a cache and a daemon of its own. */
#pragma once

#include "client/kiln.h"
#include "tools/bench/measure.h"

#include <jansson.h>
#include <stdint.h>

/* Everything is stopped and removed again when the program ends. */
void rig_open(void);

/* Leaves no daemon and an empty cache. */
void rig_reset(void);

/* Returns once the daemon has no work left in the background, such as a precompiled header. */
void rig_settle(void);

struct kiln_client *rig_client(void);
int rig_core_count(void);

/* The daemon's compiler, as `kiln doctor --json` describes it. */
const json_t *rig_toolchain(void);

/* A path in the run's scratch folder, or of a program that was built. The caller frees it. */
char *rig_scratch_path(const char *name);
char *rig_built_path(const char *name);

/* Writes a scratch file, with its folders, and returns its path. The caller frees it. */
char *rig_write(const char *name, const char *text);

/* Requires a result to be ok and, unless `cache` is NULL, to have come from there. */
void rig_check(struct kiln_result *result, const char *cache);

/* A checked result, which the caller frees. `elapsed_ns` may be NULL. */
struct kiln_result *rig_compile(const char *spec, const char *cache, int64_t *elapsed_ns);

/* The same for its time alone. */
int64_t rig_time_compile(const char *spec, const char *cache);

/* Times a hit of a spec that must outlive it. */
struct contender rig_hit_contender(char *spec, int repeats);

/* Runs `kiln` with these words, then NULL. The caller releases what it printed as JSON. */
__attribute__((sentinel)) json_t *rig_command(const char *word, ...);
