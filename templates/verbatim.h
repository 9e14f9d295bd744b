/*
 * The spec that says "verbatim": a program as hipRTC itself takes one, with nothing of Kiln's
 * around it. The drop-in sends these. docs/hiprtc.md has the fields and the options.
 */
#ifndef KILN_TEMPLATES_VERBATIM_H
#define KILN_TEMPLATES_VERBATIM_H

#include "templates/ladder.h"

/* Adds the one rung. Relative paths start from `folder`, and are refused if that is NULL. */
bool verbatim_build_ladder(const json_t *spec, const struct target *target, const char *folder,
                           struct ladder *ladder, struct kiln_error *error);

/*
 * The unit's first file is the source, and the rest are its headers. Those are numbered, since
 * their order and repeats change ROCm 7's object. This is a header's own name, lent.
 */
const char *verbatim_header_name(const struct unit_file *header);

#endif
