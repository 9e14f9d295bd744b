/* Reads the words of a compiler's command line as nvcc does, with its comma lists, its -Xcompiler
 * and its options files. Thread-safe; calls may wait for the disk. */
#pragma once

#include "templates/options/option_table.h"
#include "templates/unit/ladder.h"

/* Each option here is one string, NAME or NAME=VALUE, as option_table.c spells it. */
struct parsed_options {
    struct strings device; /* Each has a row in the table. */
    struct strings host;   /* From -Xcompiler. Their values are never lists. */
    size_t files_read;
};

/* Adds the options in `words` and in any options files. The caller clears both lists. */
bool option_words_parse(const struct strings *words, const struct spec_scope *scope,
                        struct parsed_options *options, struct kiln_error *error);

/* Returns what follows the first '=' of a parsed option, or "" if it has none. */
const char *option_value(const char *option);

/* Returns the value of the last device option of a kind, or NULL if there is none. */
const char *option_last_value(const struct parsed_options *options, enum option_kind kind);

/* Returns the macros in the value of a -D or -U, which the caller clears. nvcc splits the value at
 * commas and clang does not, so it is split only where every part is a macro. `for_nvcc` decides
 * for a value that makes sense to both, such as "A=x,y". */
struct strings option_split_macros(const char *value, bool for_nvcc);

/* Whether the macro's value has a name after a comma, which nvcc would define as another macro. */
bool option_hides_macro(const char *macro);

/* Returns the paths in the value of an -I or the like, which the caller clears. A value that exists
 * as it is written is one path. Relative paths start from `folder`, which may be NULL. */
struct strings option_split_paths(const char *value, const char *folder);

/* Replaces each path in `words` with what `change` returns for it, and frees that. */
void option_words_change_paths(struct strings *words, const char *folder,
                               char *(*change)(const char *path, const void *context),
                               const void *context);
