/* A result, as it grows with each rung that is tried. docs/specs.md describes its fields. */
#pragma once

#include "daemon/compile/compile.h"
#include "templates/spec/spec.h"

/* A rung that could not serve. */
struct attempt {
    char *variant;
    char *key; /* NULL if it has no entry. */
    struct reason reason;
};

/* Start from all zeros. */
struct result {
    const struct spec *spec;
    enum origin origin; /* The costliest origin among the rungs that were tried. */
    struct {
        struct attempt *items;
        size_t count;
    } attempts;
    struct buffer log;
    struct string_map notices; /* Only the keys count, so that each text is told once. */
    char *bundle_problem;
    char *probe_key; /* The entry that gave an unlisted target's facts, or NULL. */

    /* The rung that serves, or else the one that `reason` is about. */
    const struct rung *rung;
    struct entry *entry;
    struct reason reason;
    bool serves;
    bool used_pch;

    /* How many rungs and warnings there are. The memo keeps a reply only if each is declared. */
    size_t pieces;
};

/* The spec must outlast the result. */
void result_begin(struct result *result, const struct spec *spec, const struct context *context);
void result_clear(struct result *result);

/* Tells the client of a problem that does not decide the result. */
void result_warn(struct result *result, const struct kiln_error *problem);

/* The same for a bundle that is not sound. The reason for a later miss then names it too. */
void result_warn_of_bundle(struct result *result, const struct kiln_error *problem);

/* Returns why the rung cannot serve, or KILN_CLASS_NONE if it does. `key` may be NULL if the
 * outcome has no entry. */
enum kiln_class result_add_rung(struct result *result, const struct rung *rung,
                                const struct request_key *key, const struct outcome *outcome);

/* Returns all notices as one text, which the caller frees, or NULL if there are none. */
char *result_notice(const struct result *result);

struct reply *result_reply(const struct result *result);

/* Returns the reply that tells a client to compile the unit itself: see docs/protocol.md. */
struct reply *result_lease(void);

/* Returns the reply to a spec that was refused before it had a ladder. */
struct reply *result_refusal(const struct kiln_error *error);
