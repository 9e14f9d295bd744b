#include "client/connection/starter.h"

#include "client/base/base.h"
#include "client/base/paths.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

enum { REPORT_TIMEOUT_MS = 10000 };

/* "NAME=value" strings, overrides first: of two with one name, getenv() takes the first. */
static json_t *daemon_environment(const struct settings *settings)
{
    json_t *variables = json_array();
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (settings->overrides, name, value)
        json_array_append_new(variables, json_sprintf("%s=%s", name, json_string_value(value)));
    for (char **variable = environ; variable && *variable; variable++) {
        /* What is preloaded into the client, such as the drop-in hipRTC, is not for the daemon. */
        if (!text_starts_with(*variable, "LD_PRELOAD="))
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

    /* It forks at once, so that the daemon is no child of ours. */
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

bool starter_run(const struct settings *settings, struct kiln_error *error)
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
