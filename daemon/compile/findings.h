/* What a compile has learnt of the file system, as facts: see cache/keys/facts.h. Calls block. */
#ifndef KILN_DAEMON_FINDINGS_H
#define KILN_DAEMON_FINDINGS_H

#include "cache/entry.h"
#include "daemon/toolchain/toolchain.h"

struct findings {
    const json_t *user_roots;
    struct toolchain *toolchain;
    json_t *files;  /* About the user's. */
    json_t *system; /* About the toolchain's and the system's headers. */
    /* False once the facts no longer say all that decided the outcome, which is then not kept. */
    bool complete;
    bool names_clock; /* A text of the user's holds __TIME__ or the like, if only in a comment. */
    bool read_clock;  /* The compiler asked for the time. */
};

/* Both must outlive the findings. */
void findings_init(struct findings *findings, const json_t *user_roots,
                   struct toolchain *toolchain);
void findings_clear(struct findings *findings);

/* Adds the trace that the last order left in a worker's folder. */
void findings_read_trace(struct findings *findings, const char *folder);

/* Whether anything is at a place of the user's. The answer becomes a fact. */
bool findings_probe(struct findings *findings, const char *place);

/* Fills in the second step of an entry's key, and seals it. */
void findings_seal(struct findings *findings, struct entry *entry);

#endif
