/* The socket's name, and the lock that gives it to one daemon. The kernel frees a dead one's. */
#pragma once

#include "client/base/stamp.h"
#include "client/kiln.h"

struct endpoint {
    const char *path;
    bool
        is_lent; /* By a service manager, which keeps the name and sees that there is one daemon. */
    char *lock_path;
    int lock_fd;
    int fd; /* It listens. Whoever accepts on it closes it. */
    ino_t inode;
};

/* Fails with `busy` if another daemon has the name. `path` must outlive the endpoint. */
bool endpoint_claim(struct endpoint *endpoint, const char *path, struct kiln_error *error);

/* Whether the name still leads here: someone may have cleaned its folder. */
bool endpoint_is_reachable(const struct endpoint *endpoint);

/* From now on, clients start another daemon. */
void endpoint_release(struct endpoint *endpoint);
