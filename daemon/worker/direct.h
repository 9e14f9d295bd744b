/*
 * The two steps that hipRTC has comgr take, taken without hipRTC. It copies, hashes and writes out
 * its built-in header for every compile, which is a tenth of a small one that does not read it.
 */
#ifndef KILN_WORKER_DIRECT_H
#define KILN_WORKER_DIRECT_H

#include "daemon/worker/compiler.h"

bool direct_load(const char *path, struct kiln_error *error);

/* Whether this comgr can do all that the order asks for. */
bool direct_serves(const json_t *order);

/* Fills in the answer as rtc_compile() does. */
bool direct_compile(const json_t *order, struct answer *answer, struct kiln_error *error);

#endif
