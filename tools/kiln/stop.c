/* kiln stop: ends the daemon. It writes its own frames, since libkiln would start a daemon. */
#include "client/connection/client.h"
#include "client/connection/dial.h"
#include "tools/kiln/cli/command.h"

#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>

/* A daemon answers at once. It then gives its compiles 10 s, and its uploads 5 s more. */
enum { ANSWER_TIMEOUT_SECONDS = 5, LEAVE_TIMEOUT_MS = 30000, KILL_TIMEOUT_MS = 5000 };

static void send_frame(int fd, enum wire_type type, const char *json)
{
    struct wire_frame frame = {.type = type, .json = json, .json_size = strlen(json)};
    AUTO_FREE char *bytes = must_alloc(wire_size(&frame));
    wire_encode(&frame, bytes);
    send(fd, bytes, wire_size(&frame), MSG_NOSIGNAL); /* This fails if the daemon is leaving. */
}

/* Returns the pid in the daemon's answer, or 0 if the daemon left without answering. */
static pid_t read_pid(int fd)
{
    struct wire_reader reader = {0};
    struct wire_frame reply = {0};
    bool answered = wire_reader_await(&reader, fd, WIRE_MAX_REPLY_BYTES, &reply);
    json_auto_t *answer = answered ? json_loadb(reply.json, reply.json_size, 0, NULL) : NULL;
    wire_reader_clear(&reader);
    return (pid_t)json_get_integer(answer, "pid");
}

/* The peer of a socket may be systemd, and a pid from another container means nothing here. */
static bool is_daemon(pid_t pid)
{
    AUTO_FREE char *name = file_read(short_text_format("/proc/%d/comm", pid).text, 64, NULL, NULL);
    return text_equals(name, "kilnd\n");
}

/* Asks the daemon to stop, and returns the pid in its answer, or 0. Fails if it stays silent. */
static bool ask_to_stop(int fd, pid_t *pid)
{
    struct timeval timeout = {.tv_sec = ANSWER_TIMEOUT_SECONDS};
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    send_frame(fd, WIRE_HELLO, "{}");
    send_frame(fd, WIRE_COMMAND, "{\"command\": \"stop\"}");
    errno = 0;
    *pid = read_pid(fd);
    return *pid != 0 || errno != EAGAIN;
}

static bool wait_until_gone(int fd, int process_fd, int timeout_ms)
{
    struct pollfd process = {.fd = process_fd, .events = POLLIN};
    struct pollfd socket = {.fd = fd, .events = POLLRDHUP};
    return poll(process_fd >= 0 ? &process : &socket, 1, timeout_ms) > 0;
}

/* A daemon that is suspended is woken, and one that is stuck is killed. Either way, its clients ask
 * the next daemon. */
static bool stop(int fd, struct kiln_error *error)
{
    pid_t peer = dial_peer_pid(fd);
    if (is_daemon(peer))
        kill(peer, SIGCONT);
    pid_t answered = 0;
    bool is_alive = ask_to_stop(fd, &answered);
    pid_t pid = peer != 0 && answered != 0 ? answered : peer;
    int process_fd = (int)syscall(SYS_pidfd_open, pid, 0);
    bool is_gone = is_alive && wait_until_gone(fd, process_fd, LEAVE_TIMEOUT_MS);
    if (!is_gone && is_daemon(pid) && kill(pid, SIGKILL) == 0)
        is_gone = wait_until_gone(fd, process_fd, KILL_TIMEOUT_MS);
    if (process_fd >= 0)
        close(process_fd);
    return is_gone || error_set(error, KILN_BUSY,
                                "the daemon does not stop, and cannot be killed from here; kill "
                                "kilnd where it runs");
}

static int run(int argc, char **argv)
{
    command_refuse_operands(command_parse(argc, argv, NULL));
    struct kiln_error error;
    int fd = dial_running(client_settings(command_client()), &error);
    command_require(fd >= 0 || errno == ECONNREFUSED, &error);
    if (fd >= 0) {
        command_require(stop(fd, &error), &error);
        close(fd);
    }
    json_auto_t *answer = json_pack("{s:b}", "stopped", fd >= 0);
    if (command_wants_json())
        command_print_json(answer);
    else
        puts(fd >= 0 ? "The daemon has stopped." : "No daemon was running.");
    return 0;
}

const struct command command_stop = {
    .name = "stop",
    .summary = "Stop the daemon",
    .help = "Usage: kiln stop [--json]\n"
            "\n"
            "Stops the daemon of this cache, and returns once it is gone. It answers what is in\n"
            "flight first, and a request that takes over 10 s goes to the next daemon. The next\n"
            "request starts that. A daemon that does not answer is killed.\n"
            "\n"
            "Example:\n"
            "  kiln stop\n",
    .run = run,
};
