/*
 * Splits text as nvcc does: its comma lists, the words for its host compiler, and its options
 * files. The text must be UTF-8. Each function returns a list of strings that the caller releases.
 */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/*
 * The macros in the value of a -D or -U. nvcc splits it at commas and clang does not, so it is
 * split only where every part is a macro. `for_nvcc` settles a value that suits both, as "A=x,y".
 */
json_t *option_split_macros(const char *value, bool for_nvcc);

/* Whether nvcc would take a name that follows a comma in this macro's value for another macro. */
bool option_hides_macro(const char *macro);

/*
 * The paths in the value of an -I or the like. A value that exists as it is written is one path.
 * Relative paths start from `folder`, which may be NULL. The call may wait for the disk.
 */
json_t *option_split_paths(const char *value, const char *folder);

/* The items between commas, with their quotes and escapes. These three return NULL for an open
 * quote. */
json_t *option_split_commas(const char *value);

/* The words that the host compiler gets from the value of an -Xcompiler. */
json_t *option_split_host_words(const char *value);

/* The words of an options file. */
json_t *option_split_file(const char *text);
