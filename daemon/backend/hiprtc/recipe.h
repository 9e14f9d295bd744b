/*
 * The options and the wrapper that hipRTC is given for a unit. The wrapper is
 *
 *     its head:  the macros that configure headers, the prelude, the source's leading headers
 *     the rest:  <kiln/threshold.h>, the user's other macros and pre-included headers, the source
 *
 * so a precompiled head stands for exactly the text that it replaces. The caller frees what these
 * functions return.
 */
#pragma once

#include "daemon/backend/hiprtc/source_scan.h"

/* The options that a compile shares with its precompiled header. */
struct strings recipe_options(const struct unit *unit, const struct source_scan *scan,
                              const struct layout *layout);

/* A head without the source's leading headers serves more sources. */
char *recipe_head(const struct unit *unit, const struct source_scan *scan,
                  bool with_leading_headers);

/* Fills in all of a request but its search path. */
void recipe_request(const struct unit *unit, const struct source_scan *scan,
                    const struct layout *layout, struct worker_request *request);
