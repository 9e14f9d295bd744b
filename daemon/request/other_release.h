/* A client that cannot compile is served a family's object that another release of Kiln built. The
 * object is of use only with its own launch plan, which its entry carries. */
#pragma once

#include "cache/entry/entry.h"
#include "daemon/compile/request_key.h"
#include "templates/unit/ladder.h"

/* Whether an entry of the rung's family and variant is what its release would have served. */
bool other_release_serves(const struct ladder *ladder, const struct rung *rung,
                          const struct request_key *key, const struct entry *entry);

/* Gives the rung the launch plan of such an entry. */
void other_release_take_plan(const struct ladder *ladder, struct rung *rung,
                             const struct entry *entry);
