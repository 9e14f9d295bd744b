#include "daemon/server/quota.h"

#include "client/base/clock.h"

#include <sys/resource.h>
#include <utlist.h>

enum {
    MAX_CONNECTIONS = 10000,
    OWN_DESCRIPTORS = 64,
    DESCRIPTORS_PER_WORKER = 4,
    MAX_BYTES = 1 << 30, /* For each of: requests, unfinished frames, and unread replies. */
    /* Replies share their objects, so closing a client that does read would free little. Only one
     * that has read nothing for this long is closed. */
    MAX_UNREAD_MS = 10000
};

/* Connections get only part of the descriptors, or the daemon could open neither its store nor a
 * worker. */
void quota_init(struct quota *quota, int64_t workers)
{
    struct rlimit files = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &files);
    rlim_t kept =
        MIN(OWN_DESCRIPTORS + DESCRIPTORS_PER_WORKER * (rlim_t)workers, files.rlim_cur / 2);
    *quota = (struct quota){.max_connections = MIN(MAX_CONNECTIONS, files.rlim_cur - kept)};
}

bool quota_allows_connections(const struct quota *quota, struct kiln_error *error)
{
    return quota->connections <= quota->max_connections ||
           error_set(error, KILN_BUSY, "the daemon has its %zu connections already; close some",
                     quota->max_connections);
}

bool quota_allows_request(const struct quota *quota, size_t bytes, struct kiln_error *error)
{
    return quota->request_bytes + bytes <= MAX_BYTES ||
           error_set(error, KILN_BUSY, "%d MiB of requests are waiting already; ask again later",
                     MAX_BYTES >> 20);
}

void charge_set(struct charges *charges, struct charge *charge, size_t bytes, bool moved)
{
    bool keeps_its_place = charge->bytes > 0 && bytes > 0 && !moved;
    if (charge->bytes > 0 && !keeps_its_place)
        DL_DELETE(charges->list, charge);
    if (bytes > 0 && !keeps_its_place) {
        charge->moved_ms = clock_monotonic_ms();
        DL_APPEND(charges->list, charge);
    }
    charges->bytes += bytes - charge->bytes;
    charge->bytes = bytes;
}

static void evict(struct charges *charges, int64_t min_still_ms, const char *what)
{
    while (charges->bytes > MAX_BYTES &&
           clock_monotonic_ms() - charges->list->moved_ms >= min_still_ms) {
        struct kiln_error why;
        error_set(&why, KILN_BUSY, "the daemon holds %d MiB of %s, and this one is the stalest",
                  MAX_BYTES >> 20, what);
        charges->list->on_evicted(charges->list->owner, &why);
    }
}

void quota_enforce(struct quota *quota)
{
    evict(&quota->unfinished_frames, 0, "unfinished frames");
    evict(&quota->unread_replies, MAX_UNREAD_MS, "unread replies");
}
