#include "client/connection/dial.h"

#include "client/base/base.h"
#include "client/base/clock.h"
#include "client/connection/starter.h"
#include "client/connection/watchdog.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

enum { START_TIMEOUT_MS = 30000, PATIENCE_WITH_OTHERS_MS = 3000, RETRY_MS = 2 };

bool dial_peer_is_own_user(int fd)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

/* The limit on sending is also connect()'s, which waits once a stopped daemon's backlog is full. */
static int open_socket(int64_t stall_seconds)
{
    struct timeval patience = {.tv_sec = stall_seconds};
    static const struct timeval look = {.tv_sec = WATCHDOG_LOOK_MS / 1000};
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd >= 0) {
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
        setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &look, sizeof look);
    }
    return fd;
}

int dial_running(const struct settings *settings, struct kiln_error *error)
{
    const char *socket_path = settings->socket;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", socket_path);
    int fd = open_socket(settings->stall_seconds);
    bool connected = fd >= 0 && TEMP_FAILURE_RETRY(
                                    connect(fd, (struct sockaddr *)&address, sizeof address)) == 0;
    if (connected && dial_peer_is_own_user(fd))
        return fd;

    int cause = connected ? EACCES : errno;
    if (connected)
        error_set(error, KILN_FORBIDDEN, "the daemon at %s belongs to another user", socket_path);
    else
        error_from_errno(error, "cannot reach the daemon at %s", socket_path);
    if (fd >= 0)
        close(fd);
    errno = cause == ENOENT ? ECONNREFUSED : cause;
    return -1;
}

/*
 * The daemon's own lock is what keeps it single. This one only spares a crowd of clients from each
 * starting a process. It is a record lock, which no child inherits.
 */
static bool take_turn(int lock_fd)
{
    struct flock whole = {.l_type = F_WRLCK};
    return lock_fd < 0 || fcntl(lock_fd, F_SETLK, &whole) == 0;
}

static int start_and_dial(const struct settings *settings, int lock_fd, struct kiln_error *error)
{
    int64_t began_ms = clock_monotonic_ms();
    for (int64_t waited_ms = 0; waited_ms < START_TIMEOUT_MS;) {
        bool my_turn = take_turn(lock_fd) || waited_ms > PATIENCE_WITH_OTHERS_MS;
        int fd = dial_running(settings, NULL);
        if (fd < 0 && errno == ECONNREFUSED && my_turn) {
            if (!starter_run(settings, error))
                return -1;
            fd = dial_running(settings, NULL);
        }
        if (fd >= 0)
            return fd;
        if (errno != ECONNREFUSED)
            break;
        clock_sleep_ms(RETRY_MS);
        waited_ms = clock_monotonic_ms() - began_ms;
    }
    return dial_running(settings, error);
}

int dial(const struct settings *settings, struct kiln_error *error)
{
    struct kiln_error problem;
    int fd = dial_running(settings, &problem);
    if (fd >= 0)
        return fd;
    if (errno != ECONNREFUSED) {
        error_set(error, problem.kind, "%s", problem.message);
        return -1;
    }
    if (!settings->autostart) {
        error_set(error, KILN_IO_ERROR, "no daemon listens at %s, and KILN_AUTOSTART=0; run kilnd",
                  settings->socket);
        return -1;
    }
    AUTO_FREE char *lock_path = text_format("%s.start", settings->socket);
    int lock_fd = lock_path ? open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600) : -1;
    fd = start_and_dial(settings, lock_fd, error);
    if (lock_fd >= 0) {
        unlink(lock_path);
        close(lock_fd);
    }
    return fd;
}
