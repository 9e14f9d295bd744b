/* An entry is the outcome of one compile, together with all that decided it. Entries of every kind
 * share the store, bundles, the remote, eviction and inspection. An entry is filled on one thread,
 * then shared and never changed. */
#pragma once

#include "arch/arch.h"
#include "cache/entry/blob.h"
#include "client/protocol/report.h"
#include "client/protocol/secret_id.h"

#include <stdatomic.h>

enum entry_kind {
    ENTRY_KERNEL, /* It has the part "code", unless its compile failed. */
    ENTRY_PCH,    /* A precompiled header. Its part "pch" is kept in a file. */
    ENTRY_PROBE,  /* What a compiler printed when it was asked a question. It stays local. */
    ENTRY_KIND_COUNT,
};

/* The name of each kind as the store spells it, and then NULL. */
extern const char *const entry_kind_names[];

#define ENTRY_PART_CODE "code"

/* One named output of a compile. */
struct entry_part {
    char *name;
    int64_t size;
    char *data;        /* NULL if the part is kept in a file of its own: see entry_part_path(). */
    char *file_digest; /* That file's digest in hex, or NULL. */
};

/* What is known of an entry besides its key. Any member may be NULL. */
struct entry_labels {
    char *name, *family, *variant, *toolchain;
    json_t *params;
    char *manifest; /* A built-in family's manifest, which has the launch plan of this object. */
    /* For an entry that came from the remote: the id of the secret that it was signed with, or ""
     * if none was asked for. This label stays on the machine. See client/protocol/secret_id.h. */
    char *fetched_with;
};

/* An entry owns all that it points to. */
struct entry {
    atomic_int references;
    struct digest key; /* entry_seal() derives it. */
    enum entry_kind kind;

    /* The first step of the key is what the request said. Each kind and back end has its own
     * fields, so they stay a document, which is hashed, and compared by `kiln why`. */
    json_t *inputs;
    struct digest request; /* The digest of `inputs`. */
    struct target target;

    /* The second step is what the compile found. See cache/keys/facts.h. */
    struct digest toolchain;
    struct string_map files; /* Facts about the user's files. */
    struct digest system;    /* The digest of facts about system headers, which entries share. */

    struct entry_labels labels;
    struct report report;
    struct {
        struct entry_part *items;
        size_t count;
    } parts;

    /* These are not packed, because they differ between two equal compiles. */
    int64_t compile_ms;
    int64_t expires_ms; /* Unless this is 0, the entry lives in memory alone, until this time. */
    int64_t timeout_ms; /* The time limit that the compile ran into, or 0. */
};

/* The caller holds the one reference. */
struct entry *entry_new(void);
struct entry *entry_ref(struct entry *entry);
void entry_unref(struct entry *entry); /* Accepts NULL. */

/* Declares a pointer whose reference is released when it leaves scope. */
#define AUTO_ENTRY __attribute__((cleanup(entry_unref_variable))) struct entry
void entry_unref_variable(struct entry **entry);

/* Takes the bytes over, and returns the new part. */
struct entry_part *entry_add_part(struct entry *entry, const char *name, struct blob bytes);

/* Derives `request` and `key` from the rest. Every key is made here. */
void entry_seal(struct entry *entry);

/* Returns why the compile failed, or KILN_CLASS_NONE. */
enum kiln_class entry_failure(const struct entry *entry);

/* Whether a client with this secret may use an entry of the cache, or pass it on. */
bool entry_is_trusted(const struct entry *entry, const struct secret_id *secret);

/* Lends the bytes of the part "code". They are empty if there is none. */
struct blob entry_code(const struct entry *entry);

/* Where a part that has a file of its own is kept in `folder`. The caller frees the path. */
char *entry_part_path(const char *folder, const struct digest *key, const char *name);

/* Whether all such files are in `folder`, which may be NULL, and match their digests. */
bool entry_has_its_files(const struct entry *entry, const char *folder);

/* Returns the entry's parameters or macros, as in "dtype=f16 hidden=128". The caller frees it. */
char *entry_settings(const struct entry *entry);

/* Equal entries give equal bytes. Unpacking takes every released format; damage gives NULL. */
struct blob entry_pack(const struct entry *entry);
struct entry *entry_unpack(const void *packed, size_t size);

/* How well an entry answers a query. */
enum fit {
    FIT_NONE,
    FIT_LAST_RESORT, /* A failure, which is better than no answer where nothing may be compiled. */
    FIT_FAIR,        /* Another toolchain's object. */
    FIT_GOOD,
};

/* A search of one tier, among the entries of one request whose target serves `target`. */
struct query {
    struct digest request;
    const struct target *target;
    enum fit (*judge)(const struct entry *entry, void *context); /* It may wait for the disk. */
    void *context;

    struct entry *best; /* The best so far. Whoever made the query releases it. */
    enum fit best_fit;
};

/* Whether the entry is of the query's request, and for a target that serves the query's. */
bool query_concerns(const struct query *query, const struct entry *entry);

/* Takes over the reference. Returns whether the entry became the best. */
bool query_offer(struct query *query, struct entry *entry);

/* Whether the query has an entry that no other could better. */
bool query_is_settled(const struct query *query);
