/* Timing two things in turn, so that both meet the same machine. */
#pragma once

#include <stdint.h>

struct contender {
    int64_t (*time_ns)(void *context); /* Does the thing once, and says how long it took. */
    void *context;
    int repeats; /* In each round. 0 means once. */
};

struct timing {
    double lower_quartile_ns;
    double median_ns;
    double upper_quartile_ns;
    double p99_ns;
    int samples;
};

struct comparison {
    struct timing kiln;
    struct timing baseline;
    double speedup; /* The median of each round's ratio, since a machine's speed drifts. */
};

/* Each round runs both, and the one that goes first alternates. */
struct comparison measure(struct contender kiln, struct contender baseline, int rounds);
