/*
 * From the words of a command line to whole options, each spelled as option_table.c has it: NAME or
 * NAME=VALUE. Calls may wait for the disk.
 */
#pragma once

#include "templates/unit/ladder.h"

/* The caller makes both lists, and releases them. */
struct whole_options {
    json_t *own;  /* For the device's compiler. Each has a row in the table. */
    json_t *host; /* From -Xcompiler. Their values are never lists. */
    size_t files_read;
};

/* Adds the options in `words`, which may be NULL, and those in the options files that they name. */
bool option_words_read(const json_t *words, const struct spec_scope *scope,
                       struct whole_options *options, struct kiln_error *error);

/* What follows the first '=' of a whole option; "" if it has none. */
const char *option_value(const char *option);

/*
 * Replaces each path in `words`, in place, with what `change` returns for it, which is then freed.
 * Relative paths start from `folder`.
 */
void option_words_change_paths(const json_t *words, const char *folder,
                               char *(*change)(const char *path, const void *context),
                               const void *context);
