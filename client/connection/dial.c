#include "client/connection/dial.h"

#include "client/base/paths.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

enum {
    START_TIMEOUT_MS = 30000,
    REPORT_TIMEOUT_MS = 10000,
    WAIT_FOR_OTHERS_MS = 3000, /* How long another client that is starting the daemon may take. */
    RETRY_MS = 2,
};

static struct ucred peer_of(int fd)
{
    struct ucred peer = {.uid = (uid_t)-1};
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer;
}

bool dial_peer_is_own_user(int fd)
{
    return peer_of(fd).uid == geteuid();
}

pid_t dial_peer_pid(int fd)
{
    return peer_of(fd).pid;
}

/* The send time-out also limits connect(), which waits once a stopped daemon's backlog is full. */
static int open_socket(int64_t stall_seconds)
{
    struct timeval send_timeout = {.tv_sec = stall_seconds};
    static const struct timeval read_timeout = {.tv_usec = DIAL_READ_TIMEOUT_MS * 1000L};
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd >= 0) {
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &send_timeout, sizeof send_timeout);
        setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &read_timeout, sizeof read_timeout);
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

/* ---- Starting the daemon ---- */

/* Returns "NAME=value" strings. Overrides come first, since getenv() takes the first match. */
static json_t *daemon_environment(const struct settings *settings)
{
    json_t *variables = json_array();
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (settings->overrides, name, value) {
        AUTO_FREE char *variable = text_format("%s=%s", name, json_string_value(value));
        json_array_append_new(variables, json_string_nocheck(variable));
    }
    for (char **variable = environ; variable && *variable; variable++) {
        /* What is preloaded into the client, such as the drop-in hipRTC, is not for the daemon. */
        if (!text_starts_with(*variable, "LD_PRELOAD=") &&
            !text_matches(*variable, SETTINGS_OF_REMOTE))
            json_array_append_new(variables, json_string_nocheck(*variable));
    }
    return variables;
}

/* Returns 0 or an errno value. The child has a session of its own and default signals. */
static int spawn_detached(const char *const *argv, const char *const *envp, int report_fd,
                          pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, report_fd, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);

    sigset_t all;
    sigset_t none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

    int problem =
        posix_spawnp(pid, argv[0], &actions, &attributes, (char *const *)argv, (char *const *)envp);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return problem;
}

static bool spawn_daemon(const struct settings *settings, int report_fd, struct kiln_error *error)
{
    json_auto_t *variables = daemon_environment(settings);
    AUTO_FREE const char **envp = json_array_lend_strings(variables);
    AUTO_FREE char *installed = paths_installed("bin/kilnd");
    if (!variables || !envp || !installed)
        return error_no_memory(error);

    const char *program = access(installed, X_OK) == 0 ? installed : "kilnd";
    const char *const argv[] = {
        program,    "--background",   "--dir", settings->cache_folder,
        "--socket", settings->socket, NULL,
    };
    pid_t pid = 0;
    errno = spawn_detached(argv, envp, report_fd, &pid);
    if (errno != 0)
        return error_from_errno(error, "cannot run %s, or kilnd from PATH", installed);

    /* kilnd forks and exits at once, so that the daemon is not this process's child. */
    TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
    return true;
}

/* The daemon closes its standard error once it listens, and writes there only if it cannot. */
static bool read_report(int fd, struct kiln_error *error)
{
    struct pollfd readable = {.fd = fd, .events = POLLIN};
    char report[512] = "";
    if (TEMP_FAILURE_RETRY(poll(&readable, 1, REPORT_TIMEOUT_MS)) <= 0 ||
        TEMP_FAILURE_RETRY(read(fd, report, sizeof report - 1)) <= 0)
        return true;
    report[strcspn(report, "\n")] = '\0';
    return error_set(error, KILN_IO_ERROR, "the daemon did not start: %s", report);
}

/* Returns once the new daemon listens, or has exited because another one does. */
static bool start_daemon(const struct settings *settings, struct kiln_error *error)
{
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return error_from_errno(error, "cannot start the daemon");
    bool spawned = spawn_daemon(settings, report[1], error);
    close(report[1]);
    bool started = spawned && read_report(report[0], error);
    close(report[0]);
    return started;
}

/* The daemon has its own lock against a second daemon. This lock only keeps many clients from each
 * starting a process at once. It is a record lock, which no child inherits. */
static bool take_turn(int lock_fd)
{
    struct flock whole = {.l_type = F_WRLCK};
    return lock_fd < 0 || fcntl(lock_fd, F_SETLK, &whole) == 0;
}

static int start_and_dial(const struct settings *settings, int lock_fd, struct kiln_error *error)
{
    int64_t began_ms = clock_monotonic_ms();
    for (int64_t waited_ms = 0; waited_ms < START_TIMEOUT_MS;) {
        bool my_turn = take_turn(lock_fd) || waited_ms > WAIT_FOR_OTHERS_MS;
        int fd = dial_running(settings, NULL);
        if (fd < 0 && errno == ECONNREFUSED && my_turn) {
            if (!start_daemon(settings, error))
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
