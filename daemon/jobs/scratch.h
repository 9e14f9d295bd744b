/* Where one daemon's workers keep their files: in memory if there is room, else on disk. */
#pragma once

#include "client/base/base.h"

enum scratch_site {
    SCRATCH_IN_MEMORY,
    SCRATCH_ON_DISK,
    SCRATCH_SITE_COUNT,
};

struct scratch_folder {
    char *path; /* NULL until the folder is first needed. */
    int lock_fd;
};

struct scratch {
    struct scratch_folder folders[SCRATCH_SITE_COUNT];
    enum scratch_site current;
};

bool scratch_open(struct scratch *scratch, struct kiln_error *error);
void scratch_close(struct scratch *scratch);

/* Returns the folder in which a new worker is to make its own, lent until the next call. If the
 * last one has been deleted or has run out of room, another is made. For the event loop. */
const char *scratch_choose(struct scratch *scratch);

/* Removes the folders of daemons that were killed. Thread-safe; may wait for the disk. */
void scratch_sweep(void);
