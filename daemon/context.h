/* A client's settings, from its hello. Clients whose hellos are equal share one context. */
#ifndef KILN_DAEMON_CONTEXT_H
#define KILN_DAEMON_CONTEXT_H

#include "cache/remote/remote.h"
#include "daemon/config.h"
#include "daemon/toolchain/toolchain.h"

/* These members never change, so any thread may read them. */
struct context {
    uint64_t id; /* No other context ever has it. */
    const struct config *config;
    struct cache *cache;
    struct remote *remote; /* NULL if there is none. */
    json_t *hello;
    struct shipped *shipped;
    bool frozen;
    bool wants_pulse;
    bool foreign; /* A path may mean another file to the client than to the daemon. */
    char *notice; /* What the client asked for and does not get, or NULL. */
};

/* The client's toolchain for a vendor; else NULL, with no_toolchain. Thread-safe; blocks. */
struct toolchain *context_toolchain(struct context *context, enum vendor vendor,
                                    struct kiln_error *error);

/* Fails with forbidden, and this advice, if the client is foreign. Thread-safe. */
bool context_check_shares_files(const struct context *context, const char *advice,
                                struct kiln_error *error);

/* The same, but only if it has a KILN_TEMPLATE_PATH. */
bool context_check_template_path(const struct context *context, struct kiln_error *error);

/* The rest is for the loop. */
struct contexts;

struct contexts *contexts_new(const struct config *config, struct cache *cache,
                              struct remote *remote);
void contexts_free(struct contexts *contexts);

/* The caller gets a reference. */
struct context *contexts_get(struct contexts *contexts, const char *hello, size_t size,
                             struct kiln_error *error);
struct context *context_ref(struct context *context);
void context_unref(struct context *context); /* Accepts NULL. */

#endif
