/* A context holds one client's settings. Clients whose hellos are equal share one, and no request
 * is ever served under another's. Any thread may read a context. */
#pragma once

#include "cache/block/block_state.h"
#include "cache/tiers.h"
#include "client/protocol/hello.h"
#include "daemon/runtime/config.h"

enum { CONTEXT_MAX_TOOLCHAINS = 8 };

/* A toolchain that was found for a context: see toolchain_find(). */
struct found_toolchain {
    const struct toolchain_kind *kind; /* NULL in a slot that is free. */
    struct toolchain *toolchain;
    uint64_t generation;
};

struct context {
    uint64_t id; /* No other context ever has the same. */
    struct hello hello;
    struct tiers tiers;
    struct block_state *blocks;
    bool uses_remote; /* The daemon's remote is this client's too, even if it is misconfigured. */
    bool is_foreign;  /* A path may mean another file to the client than to the daemon. */
    char *notice;     /* What the client should know of its settings, or NULL. */

    pthread_mutex_t lock; /* Guards the toolchains. */
    struct found_toolchain toolchains[CONTEXT_MAX_TOOLCHAINS];

    /* These are private to context.c. */
    int references;
    char *hello_text;
    UT_hash_handle hh;
};

/* Fails with `forbidden`, and this advice, if the client is foreign. */
bool context_check_shares_files(const struct context *context, const char *advice,
                                struct kiln_error *error);

/* The same, but only for a client that has a KILN_TEMPLATE_PATH. */
bool context_check_template_path(const struct context *context, struct kiln_error *error);

/* Whether the cache that the client names, if it names one, is the daemon's. */
bool context_shares_cache(const struct context *context, const struct config *config);

/* Whether the client names a file of blocks, and that path means the same to the daemon. */
bool context_shares_blocks(const struct context *context);

/* The rest is for the event loop. */

/* The contexts that were made last, so that a client which reconnects finds its own again. */
struct contexts {
    const struct config *config;
    struct cache *cache;
    struct remote *remote;
    struct context *by_hello; /* The oldest comes first. The table holds a reference to each. */
    uint64_t last_id;
};

/* Returns a new reference to the context for a hello's JSON. */
struct context *contexts_get(struct contexts *contexts, const char *hello, size_t size,
                             struct kiln_error *error);
void contexts_clear(struct contexts *contexts);

struct context *context_ref(struct context *context);
void context_unref(struct context *context); /* Accepts NULL. */
