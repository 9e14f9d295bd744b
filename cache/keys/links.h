/* Facts about which places led to one and the same file or folder, through a link of either kind.
 * A compiler can tell: `#pragma once` skips a file that it has read under another name, and a
 * search path drops a folder that it has already.
 *
 * The key of such a fact is "=" and a place. Its value is the first place, in order of name, that
 * led to the same thing. Only files with equal contents can be one file, so no other file has such
 * a fact, and most entries have none. Thread-safe; calls may wait for the disk. */
#pragma once

#include "cache/keys/digest.h"

/* Returns a text that is equal for two stamps only if they are of one file or one folder. */
struct short_text links_identity(const struct stamp *stamp);

/* Adds a fact for each place in `identities`, which maps places to their links_identity(). */
void links_add_facts(struct string_map *facts, const struct string_map *identities);

/* Returns the place of a fact about links, or NULL for a fact of any other kind. */
const char *links_place(const struct string_pair *fact);

/* Two places that were one and are not now, or the reverse. The facts lend their names. */
struct link_change {
    const char *place, *other;
    bool were_one;
};

/* Finds the first change among the facts about links, and returns whether there is one. A place
 * where nothing is differs from all others, unless `skips_absent` leaves it out. */
bool links_find_change(const struct string_map *facts, const struct string_map *roots,
                       bool skips_absent, struct link_change *change);
