#include "tools/bench/echo.h"

#include "client/base/base.h"
#include "client/base/clock.h"
#include "client/protocol/wire.h"
#include "tools/bench/bench.h"
#include "tools/bench/rig.h"

#include <sys/socket.h>
#include <sys/wait.h>

struct echo {
    pid_t pid;
    int fd;
    size_t request_bytes;
    size_t reply_bytes;
    char *buffer;
};

static bool receive(int fd, char *buffer, size_t size)
{
    return recv(fd, buffer, size, MSG_WAITALL) == (ssize_t)size;
}

__attribute__((noreturn)) static void serve(const struct echo *echo, int fd)
{
    while (receive(fd, echo->buffer, echo->request_bytes))
        file_write_all(fd, echo->buffer, echo->reply_bytes);
    _exit(0);
}

static void copy_sizes(struct echo *echo, const char *spec)
{
    AUTO_FREE char *folder = must(getcwd(NULL, 0));
    struct kiln_result *result = rig_compile(spec, "hit", NULL);
    size_t code_bytes = 0;
    kiln_result_code(result, &code_bytes);
    echo->request_bytes = WIRE_HEADER_BYTES + strlen(spec) + strlen(folder);
    echo->reply_bytes = WIRE_HEADER_BYTES + strlen(kiln_result_json(result)) + code_bytes;
    kiln_result_free(result);
}

struct echo *echo_start(const char *spec)
{
    struct echo *echo = must_alloc(sizeof *echo);
    copy_sizes(echo, spec);
    echo->buffer = must_alloc(echo->request_bytes + echo->reply_bytes);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0 || (echo->pid = fork()) < 0)
        bench_fail("cannot start the echo: %s", strerror(errno));
    close(ends[echo->pid == 0 ? 0 : 1]);
    if (echo->pid == 0)
        serve(echo, ends[1]);
    echo->fd = ends[0];
    return echo;
}

void echo_stop(struct echo *echo)
{
    shutdown(echo->fd, SHUT_WR);
    waitpid(echo->pid, NULL, 0);
    close(echo->fd);
    free(echo->buffer);
    free(echo);
}

static int64_t time_round_trip(void *context)
{
    const struct echo *echo = context;
    int64_t start_ns = clock_monotonic_ns();
    if (!file_write_all(echo->fd, echo->buffer, echo->request_bytes) ||
        !receive(echo->fd, echo->buffer, echo->reply_bytes))
        bench_fail("the echo stopped answering");
    return clock_monotonic_ns() - start_ns;
}

struct contender echo_contender(struct echo *echo, int repeats)
{
    return (struct contender){time_round_trip, echo, repeats};
}
