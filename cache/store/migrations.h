/* What this Kiln does with a store or a bundle of an older format. A store is migrated when it is
 * opened for writing. Whatever is only read stays as it is, behind views that make it look
 * current. */
#pragma once

#include "cache/store/sql.h"

/* The format that this Kiln writes. It rises only when an older Kiln could no longer use the store.
 * A new table, a column with a default or a new kind of entry needs no new format. */
enum { SCHEMA_VERSION = 2 };

/* Changes the tables from format `version` to the current one, within the caller's transaction. */
void migrations_apply(struct sql *sql, int64_t version);

/* Makes a file of format `version` read like a current one on this connection. Writes nothing. */
void migrations_add_views(struct sql *sql, int64_t version);
