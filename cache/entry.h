/*
 * The outcome of one compile, an object or a failure, with all that decided it. An entry is filled
 * on one thread, then shared and never changed.
 */
#ifndef KILN_CACHE_ENTRY_H
#define KILN_CACHE_ENTRY_H

#include "arch/arch.h"
#include "cache/blob.h"
#include "cache/keys/digest.h"

#include <stdatomic.h>

/* Every pointer is owned. */
struct entry {
    atomic_int references;
    struct digest key;

    /* The first step of the key: what the request said. */
    json_t *inputs;
    struct digest request; /* Of `inputs`. */
    struct target target;

    /* The second step: what the compile found. */
    struct digest toolchain;
    json_t *files;        /* Facts about the user's files: see facts.h. */
    struct digest system; /* Names the facts about system headers, which many entries share. */

    /* What came of it. Paths in the report are as the compiler saw them. */
    json_t *labels; /* For people: kind, name, family, variant, params, toolchain. */
    json_t *report; /* kernels, names, log, dialect, code_object_version; reason if it failed. */
    enum kiln_class failure;
    struct blob code;

    /* Not packed, since two equal compiles differ in these. */
    int64_t compile_ms;
    int64_t expires_ms; /* Monotonic. If not 0, the entry lives in memory alone, until then. */
    int64_t timeout_ms; /* The cap that a compile ran into, if it did. */
};

/* The caller holds the one reference. */
struct entry *entry_new(void);
struct entry *entry_ref(struct entry *entry);
void entry_unref(struct entry *entry); /* Accepts NULL. */

/* Derives `key` and `failure` from the rest. */
void entry_seal(struct entry *entry);

/* A precompiled header's entry stands for a file of its own: see daemon/pch/pch.h. */
bool entry_is_pch(const struct entry *entry);

/* Whether that file is in `folder`, which may be NULL, and matches its digest. Blocks. */
bool entry_has_its_file(const struct entry *pch, const char *folder);

/* What tells it from others of its name, such as "dtype=f16 hidden=128". The caller frees it. */
char *entry_settings(const struct entry *entry);

/* Equal entries give equal bytes. Unpacking returns NULL on any damage. */
struct blob entry_pack(const struct entry *entry);
struct entry *entry_unpack(const void *packed, size_t size);

/* How well an entry answers a query. */
enum fit {
    FIT_NONE,
    FIT_LAST_RESORT,
    FIT_FAIR,
    FIT_GOOD,
};

/* A search, in any tier, among the entries of one request for targets that serve `target`. */
struct query {
    struct digest request;
    const struct target *target;
    enum fit (*judge)(const struct entry *entry, void *context); /* May block. */
    void *context;
    struct entry *best; /* So far. The searcher releases it. */
    enum fit best_fit;
};

/* Takes over the reference. Returns whether the entry became the best. */
bool query_offer(struct query *query, struct entry *entry);
bool query_is_settled(const struct query *query);

#endif
