/*
 * One order not to serve a kernel, as a JSON object: its fingerprints by their names, `class`,
 * `message`, `created_ms`, and labels for people. It covers whatever shares a fingerprint with it.
 * Thread-safe.
 */
#pragma once

#include "cache/entry/fingerprints.h"

/* `entry` gives the labels, and may be NULL; so may `message`. The caller releases the block. */
json_t *block_new(const struct fingerprints *fingerprints, const struct entry *entry,
                  enum kiln_class kind, const char *message);

struct fingerprints block_fingerprints(const json_t *block);
bool block_covers(const json_t *block, const struct fingerprints *fingerprints);

/* What a request is told. */
void block_explain(const json_t *block, struct kiln_error *error);
