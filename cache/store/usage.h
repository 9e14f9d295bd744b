/* Uses of entries, gathered in memory so that a hit writes nothing. Thread-safe. */
#pragma once

#include "cache/store/sql.h"

struct usage;

struct usage *usage_new(void);
void usage_free(struct usage *usage);

/* Never blocks for long. */
void usage_note(struct usage *usage, const struct digest *key);
bool usage_is_empty(struct usage *usage);

/* Moves what was noted to the store, or drops it if that is NULL. */
void usage_flush(struct usage *usage, struct sql *store);
