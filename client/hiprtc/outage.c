/* An outage ends as soon as the daemon's socket behaves differently, and otherwise after a pause.
 */
#include "client/hiprtc/outage.h"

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

/* A daemon that runs hangs up on a client that has nothing to say. One that is stopped does not. */
static enum daemon_state probe(const char *socket_path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", socket_path);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return DAEMON_ABSENT;
    enum daemon_state state = DAEMON_SILENT;
    if (connect(fd, (struct sockaddr *)&address, sizeof address) != 0)
        state = errno == EAGAIN ? DAEMON_SILENT : DAEMON_ABSENT;
    else if (shutdown(fd, SHUT_WR) == 0 &&
             poll(&(struct pollfd){fd, .events = POLLIN}, 1, PROBE_MS) > 0)
        state = DAEMON_ALIVE;
    close(fd);
    return state;
}

void outage_note_failure(const char *socket_path, int64_t waited_ms)
{
    if (waited_ms < HARMLESS_WAIT_MS)
        return;
    state_at_failure = probe(socket_path);
    pause_ends_ms = clock_monotonic_ms() + waited_ms * PAUSE_FOR_EACH_WAIT;
}

bool outage_check(const char *socket_path, struct kiln_error *error)
{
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
    return probe(socket_path) != DAEMON_ABSENT;
}
