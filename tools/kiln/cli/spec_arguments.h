/* Turns the command line of `kiln compile` or `kiln why` into a spec. Most values are passed on
 * unchecked, since the daemon checks every spec. */
#pragma once

#include "client/base/base.h"

struct spec_arguments {
    json_t *spec;
    char *folder;       /* Where the spec's relative paths start; may be NULL. */
    const char *output; /* The value of -o, or NULL. */
};

#define AUTO_SPEC_ARGUMENTS __attribute__((cleanup(spec_arguments_clear))) struct spec_arguments
void spec_arguments_clear(struct spec_arguments *line);

/* A mistake on the command line ends the program. */
struct spec_arguments spec_arguments_parse(int argc, char **argv);

/* Whether `path`, which may be NULL, leads to the spec's source file or a fallback's. */
bool spec_names_source(const json_t *spec, const char *folder, const char *path);
