/* Times two things in turn, so that both meet the same load on the machine. */
#pragma once

#include "client/base/base.h"

struct contender {
    int64_t (*time_ns)(void *context); /* Does the thing once, and returns how long it took. */
    void *context;
    int repeats; /* How often it runs in each round. */
};

/* Runs every contender in each round, and rotates the one that goes first. `samples_ns[i]` receives
 * the times of contender i in the order taken, and must have room for `rounds * repeats` of
 * them. */
void measure_samples(const struct contender *contenders, int count, int rounds,
                     int64_t *const *samples_ns);

struct comparison {
    struct {
        double median_ns;
    } kiln, baseline;
};

/* Does the same for two contenders, and returns the median time of each. */
struct comparison measure(struct contender kiln, struct contender baseline, int rounds);
