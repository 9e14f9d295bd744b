/*
 * One order not to serve a kernel, as a JSON object: its marks by their names, `class`, `message`,
 * `created_ms`, and labels for people. It covers whatever shares a mark with it. Thread-safe.
 */
#ifndef KILN_CACHE_BLOCK_H
#define KILN_CACHE_BLOCK_H

#include "cache/block/marks.h"

/* `entry` gives the labels, and may be NULL; so may `message`. The caller releases the block. */
json_t *block_new(const struct marks *marks, const struct entry *entry, enum kiln_class kind,
                  const char *message);

struct marks block_marks(const json_t *block);
bool block_covers(const json_t *block, const struct marks *marks);

/* What a request is told. */
void block_explain(const json_t *block, struct kiln_error *error);

#endif
