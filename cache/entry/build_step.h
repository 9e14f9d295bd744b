/* Some entries are steps of another tool's build: a pass of hipcc's clang over a source, or one of
 * Triton's kernels. That tool has mixed its own settings and paths into their inputs, and these
 * functions pick out what the user chose. Thread-safe. The caller owns whatever is not lent. */
#pragma once

#include "cache/entry/entry.h"

/* Whether the inputs are those of a pass. Their `options` are then "clang -cc1 ... -x hip SOURCE".
 */
bool build_step_is_pass(const json_t *inputs);
bool build_step_is_triton(const json_t *inputs);

/* Returns the part of a step's inputs that stays the same when its tool is upgraded or moved, or
 * NULL for any other entry's. Fingerprints are made from it, so no release may change it. */
json_t *build_step_users_part(const json_t *inputs);

/* Works like entry_settings(), but also tells the passes of two sources with one name apart. */
char *build_step_settings(const struct entry *entry);

/* Lends the path of a pass's source, as its command spells it. */
const char *pass_source_path(const json_t *inputs);

bool pass_has_shims(const json_t *inputs);

/* Returns a pass's options without its compiler and its source. An option and its value are one
 * item, as in "-D N=4". */
struct strings pass_list_options(const json_t *inputs);
