/* The folder in which one daemon's workers keep their files. Calls block. */
#ifndef KILN_DAEMON_SCRATCH_H
#define KILN_DAEMON_SCRATCH_H

#include "client/kiln.h"

struct scratch {
    char *folder;
    int lock_fd;
};

bool scratch_open(struct scratch *scratch, struct kiln_error *error);
void scratch_close(struct scratch *scratch);

/* Removes the folders of daemons that were killed. */
void scratch_sweep(const struct scratch *scratch);

#endif
