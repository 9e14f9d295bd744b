#include "tools/bench/process.h"

#include "client/base/base.h"
#include "tools/bench/bench.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

struct process process_start(const char *name, const char *const *argv,
                             const char *const *environment)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        bench_fail("cannot make a socket: %s", strerror(errno));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);

    struct process process = {.name = name, .output = must(fdopen(ends[0], "r"))};
    int failure = posix_spawn(&process.pid, argv[0], &actions, NULL, (char *const *)argv,
                              (char *const *)environment);
    if (failure)
        bench_fail("cannot start %s: %s", argv[0], strerror(failure));
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    return process;
}

void process_send_line(const struct process *process, const char *line)
{
    if (dprintf(fileno(process->output), "%s\n", line) < 0)
        bench_fail("cannot write to %s: %s", process->name, strerror(errno));
}

void process_finish(struct process *process)
{
    shutdown(fileno(process->output), SHUT_WR);
    int status = 0;
    if (waitpid(process->pid, &status, 0) < 0 || status != 0)
        bench_fail("%s failed with wait status %d", process->name, status);
    fclose(process->output);
}
