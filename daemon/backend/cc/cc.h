/* The back end for hipcc's builds, whose specs say "cc". It runs the user's own clang as a program.
 * The stand-in in client/cc/ splits a build's command into such specs. docs/protocol.md has their
 * fields, and docs/architecture.md the design. */
#pragma once

#include "daemon/backend/backend.h"

extern const struct backend backend_cc;

/* The `options` of such a spec's unit are a whole command, which is one of two kinds.
 *
 * A pass compiles the source for one GPU, or for the host if its target is `cpu`. Its command is
 * "clang -cc1 ... -x hip SOURCE". A probe has any other command, and only prints something. */
extern const struct spec_form spec_form_cc;

bool cc_is_probe(const struct unit *unit);

/* Whether the word after this one, in a pass's command, is one of the user's include folders. */
bool cc_names_include_folder(const char *option);

/* Returns one of the form's lists, "link" or "environment". The caller clears it. */
struct strings cc_read_list(const struct unit *unit, const char *field);

/* Returns the toolchain that a unit's command belongs to. Thread-safe; may wait for the disk. */
struct toolchain *cc_find_toolchain(const struct unit *unit, struct cache *cache,
                                    struct kiln_error *error);
