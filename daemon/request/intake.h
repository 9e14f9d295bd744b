/* What comes before a descent: its frame becomes a spec that this client may ask for. */
#ifndef KILN_DAEMON_INTAKE_H
#define KILN_DAEMON_INTAKE_H

#include "daemon/request/descent.h"

/* Fills the spec, starts the verdict and the memo's basis, and follows KILN_RECORD. Blocks. */
bool intake_read_spec(struct descent *descent, struct kiln_error *error);

/* Fails with forbidden for a client whose paths may mean other files here. */
bool intake_allows_paths(const struct context *context, struct kiln_error *error);

#endif
