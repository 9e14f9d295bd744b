/* The daemon's life: it listens, does its chores, and stops. It belongs to the event loop. */
#pragma once

#include "daemon/jobs/scratch.h"
#include "daemon/server/endpoint.h"

struct config;

/* Serves until it is stopped or idle. It releases the endpoint as soon as it means to leave. */
void server_run(const struct config *config, struct endpoint *endpoint, struct scratch *scratch);
