/* Turns the command line of `kiln compile` or `kiln why` into a spec. Most values are passed on
 * unchecked, since the daemon checks every spec. */
#pragma once

#include "client/base/base.h"

struct spec_arguments {
    json_t *spec;
    char *folder;       /* Where the spec's relative paths start; may be NULL. */
    const char *output; /* The value of -o, or NULL. */
};

/* Call spec_arguments_clear() whether this works or not. */
bool spec_arguments_parse(struct spec_arguments *line, int argc, char **argv,
                          struct kiln_error *error);
void spec_arguments_clear(struct spec_arguments *line);

/* Whether `path`, which may be NULL, leads to the spec's source file or a fallback's. */
bool spec_names_source(const json_t *spec, const char *folder, const char *path);
