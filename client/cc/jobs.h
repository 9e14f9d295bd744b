/* The jobs that clang's driver would run for a compile, as its option -### lists them. */
#pragma once

#include "client/cc/invocation.h"
#include "client/protocol/cc_spec.h"

/* One pass over the source. */
struct job {
    char *target; /* A GPU's target id, or "cpu" for the host. */
    struct cc_spec spec;
};

/* It starts as all zeros, and owns its members. */
struct jobs {
    struct job *items; /* Each GPU's pass in the driver's order, and then the host's. */
    size_t count;
    struct strings bundler;    /* The command that bundles the GPUs' code, without its files. */
    struct strings bundle_ids; /* The bundle's name for the host, and then for each GPU. */
    struct buffer warnings;    /* What the driver itself has to say. */
};

/* Returns false unless the listing is that of an ordinary HIP compile. */
bool jobs_read(struct jobs *jobs, const char *listing, const struct invocation *invocation,
               struct pass *pass);
void jobs_clear(struct jobs *jobs);
