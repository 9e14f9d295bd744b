/* Where one daemon's workers keep their files: in memory if there is room, else on disk. */
#pragma once

#include "client/kiln.h"

enum scratch_site {
    SCRATCH_IN_MEMORY,
    SCRATCH_ON_DISK,
    SCRATCH_SITE_COUNT,
};

struct scratch_folder {
    char *path; /* NULL until it is needed. */
    int lock_fd;
};

struct scratch {
    struct scratch_folder folders[SCRATCH_SITE_COUNT];
    enum scratch_site current;
};

bool scratch_open(struct scratch *scratch, struct kiln_error *error);
void scratch_close(struct scratch *scratch);

/*
 * The folder for a new worker, lent until the next call. It is another one if the last has been
 * deleted or has run out of room; only then does this touch a disk. On the loop.
 */
const char *scratch_choose(struct scratch *scratch);

/* Removes the folders of daemons that were killed. Any thread; blocks. */
void scratch_sweep(void);
