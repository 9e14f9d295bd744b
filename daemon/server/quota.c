#include "daemon/server/quota.h"

#include "client/base/base.h"
#include "client/base/clock.h"

#include <sys/resource.h>
#include <utlist.h>

enum {
    MAX_CONNECTIONS = 10000,
    OWN_DESCRIPTORS = 64,
    DESCRIPTORS_PER_WORKER = 4,
    MAX_BYTES = 1 << 30, /* For each of the three kinds. */
    /* Replies share their objects, so a client that does read is never worth evicting. */
    READER_PATIENCE_MS = 10000
};

/* With no descriptor to spare, the daemon could open neither its store nor a worker. */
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

void holding_set(struct holdings *holdings, struct holding *holding, size_t bytes, bool moved)
{
    bool keeps_its_place = holding->bytes > 0 && bytes > 0 && !moved;
    if (holding->bytes > 0 && !keeps_its_place)
        DL_DELETE(holdings->list, holding);
    if (bytes > 0 && !keeps_its_place) {
        holding->moved_ms = clock_monotonic_ms();
        DL_APPEND(holdings->list, holding);
    }
    holdings->bytes += bytes - holding->bytes;
    holding->bytes = bytes;
}

static void evict(struct holdings *holdings, int64_t patience_ms, const char *what)
{
    while (holdings->bytes > MAX_BYTES &&
           clock_monotonic_ms() - holdings->list->moved_ms >= patience_ms) {
        struct kiln_error why;
        error_set(&why, KILN_BUSY, "the daemon holds %d MiB of %s, and this one is the stalest",
                  MAX_BYTES >> 20, what);
        holdings->list->on_evicted(holdings->list->owner, &why);
    }
}

void quota_enforce(struct quota *quota)
{
    evict(&quota->unfinished_frames, 0, "unfinished frames");
    evict(&quota->unread_replies, READER_PATIENCE_MS, "unread replies");
}
