/* How much of the machine this process may use, a container's limits included. */
#pragma once

#include <stdint.h>

struct machine {
    int64_t cores;
    int64_t memory_bytes;
};

/* Control groups are read from /proc and /sys below `root`, which is empty for the real ones. */
struct machine machine_measure(const char *root);
