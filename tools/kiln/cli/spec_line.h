/* A spec as it is written on a command line. The daemon checks all that this only passes on. */
#pragma once

#include "client/kiln.h"

#include <jansson.h>

struct spec_line {
    json_t *spec;
    char *folder;       /* Where the spec's relative paths start; may be NULL. */
    const char *output; /* From -o; may be NULL. */
};

/* Call spec_line_clear() whether this works or not. */
bool spec_line_parse(struct spec_line *line, int argc, char **argv, struct kiln_error *error);
void spec_line_clear(struct spec_line *line);

/* Whether `path`, which may be NULL, leads to the spec's source file or a fallback's. */
bool spec_names_source(const json_t *spec, const char *folder, const char *path);
