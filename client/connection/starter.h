/* Runs kilnd in the background, on a client's behalf. */
#pragma once

#include "client/connection/settings.h"

/*
 * Blocks until the new daemon listens, or has left because another one does. Fails, with the
 * daemon's own words, if it could not start.
 */
bool starter_run(const struct settings *settings, struct kiln_error *error);
