/* The daemon's figures in Prometheus's text format. */
#pragma once

#include <jansson.h>

/* `stats` is as `kiln stats --json` prints it. A figure that it lacks is left out. */
void prometheus_print(const json_t *stats);
