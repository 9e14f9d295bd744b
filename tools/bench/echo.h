/* The floor for a hit: another process that answers on a Unix socket and does nothing else. */
#pragma once

#include "tools/bench/measure.h"

struct echo;

/* Its requests and replies are as long as those of this spec's hit, which must be in the cache. */
struct echo *echo_start(const char *spec);
void echo_stop(struct echo *echo);

/* Times one round trip. */
struct contender echo_contender(struct echo *echo, int repeats);
