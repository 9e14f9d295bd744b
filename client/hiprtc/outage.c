/* An outage ends as soon as the daemon's socket behaves differently, and otherwise after a pause.
 */
#include "client/hiprtc/outage.h"

#include "client/connection/stall.h"

#include <poll.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/un.h>

enum {
    HARMLESS_WAIT_MS = 100, /* A failure this quick costs less than the compile that follows it. */
    PAUSE_FOR_EACH_WAIT = 20, /* So a process spends at most a twentieth of its time in waiting. */
    PROBE_MS = 20,
};

enum daemon_state { DAEMON_ABSENT, DAEMON_SILENT, DAEMON_ALIVE };

static _Atomic int64_t pause_ends_ms; /* 0 outside an outage. */
static _Atomic enum daemon_state state_at_failure;

static atomic_bool was_seen_awake; /* The daemon was not suspended, and has not failed since. */

/* Connects without waiting. Returns -1, with errno set, on failure. */
static int connect_now(const char *socket_path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", socket_path);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) == 0)
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

static bool is_suspended(const char *socket_path)
{
    int fd = connect_now(socket_path);
    if (fd < 0)
        return false;
    bool is_evident = stall_is_evident(fd, 0);
    close(fd);
    return is_evident;
}

/* A daemon that runs hangs up on a client that has nothing to say. One that is stuck does not. */
static enum daemon_state probe(const char *socket_path)
{
    int fd = connect_now(socket_path);
    if (fd < 0)
        return errno == EAGAIN ? DAEMON_SILENT : DAEMON_ABSENT;
    shutdown(fd, SHUT_WR);
    bool hangs_up = poll(&(struct pollfd){fd, .events = POLLIN}, 1, PROBE_MS) > 0;
    close(fd);
    return hangs_up ? DAEMON_ALIVE : DAEMON_SILENT;
}

void outage_note_failure(const char *socket_path, int64_t waited_ms)
{
    if (waited_ms < HARMLESS_WAIT_MS)
        return;
    was_seen_awake = false;
    state_at_failure = probe(socket_path);
    pause_ends_ms = clock_monotonic_ms() + waited_ms * PAUSE_FOR_EACH_WAIT;
}

bool outage_check(const char *socket_path, struct kiln_error *error)
{
    if (!was_seen_awake && is_suspended(socket_path))
        return error_set(
            error, KILN_BUSY,
            "the daemon at %s is suspended; let it go on with SIGCONT, or run 'kiln stop'",
            socket_path);
    was_seen_awake = true;
    int64_t ends_ms = pause_ends_ms;
    if (ends_ms == 0)
        return true;
    enum daemon_state state = probe(socket_path);
    if (state != DAEMON_ALIVE && state == state_at_failure && clock_monotonic_ms() < ends_ms)
        return error_set(error, KILN_BUSY,
                         "the daemon at %s is still %s, so Kiln did not wait again", socket_path,
                         state == DAEMON_SILENT ? "silent" : "absent");
    atomic_compare_exchange_strong(&pause_ends_ms, &ends_ms, 0);
    return true;
}

bool outage_finds_listener(const char *socket_path)
{
    int fd = connect_now(socket_path);
    if (fd >= 0)
        close(fd);
    return fd >= 0;
}
