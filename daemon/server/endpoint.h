/* The listening socket, and the lock file that gives its path to one daemon at a time. The kernel
 * releases the lock of a daemon that dies. */
#pragma once

#include "client/base/base.h"

struct endpoint {
    const char *path;
    bool
        /* systemd passed the socket, so systemd owns the path and keeps the daemon single. */
        is_from_systemd;
    char *lock_path;
    int lock_fd;
    int fd; /* The listening socket. Whoever accepts on it closes it. */
    ino_t inode;
};

/* Fails with `busy` if another daemon has the path, which must outlive the endpoint. */
bool endpoint_claim(struct endpoint *endpoint, const char *path, struct kiln_error *error);

/* Whether the path still leads to this socket. Someone may have cleaned its folder. */
bool endpoint_is_reachable(const struct endpoint *endpoint);

/* Removes the socket's path and the lock, so that the next client starts another daemon. */
void endpoint_release(struct endpoint *endpoint);
