/* What hipRTC takes from its process beside its arguments: variables, and the current GPU. A worker
 * has neither, so they go into the spec. Thread-safe. */
#pragma once

#include "client/hiprtc/api.h"
#include "client/protocol/pass.h"

/* Gives a verbatim spec its target, and the options that variables stand for. Fills `pass` and
 * returns false if a spec cannot say it all, but even then adds what it can. `library` may be
 * NULL. */
bool environment_apply(const struct real *library, json_t *spec, struct pass *pass);
