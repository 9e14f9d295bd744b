/* Passes over a manifest's builds, each of which puts them to the daemon many at a time. */
#pragma once

#include "tools/kiln/prebuild/build.h"

/*
 * Finds what is cached, and fails on the first spec that is wrong. Nothing is compiled, and with
 * `only_checks` nothing is sent to the remote.
 */
bool sweep_survey(const struct manifest *manifest, struct build *builds, bool only_checks,
                  struct kiln_error *error);

/* Compiles what is missing, shows its progress, and checks that the cache then has it all. */
bool sweep_compile(const struct manifest *manifest, struct build *builds, struct kiln_error *error);
