/* kiln stop: ends the daemon. It writes its own frames, since libkiln would start a daemon. */
#include "client/connection/client.h"
#include "client/connection/dial.h"
#include "tools/kiln/cli/command.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>

enum { TIMEOUT_MS = 60000 };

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

static bool stop(int fd, struct kiln_error *error)
{
    struct ucred peer = {0};
    struct timeval timeout = {.tv_sec = TIMEOUT_MS / 1000};
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    send_frame(fd, WIRE_HELLO, "{}");
    send_frame(fd, WIRE_COMMAND, "{\"command\": \"stop\"}");
    /* The socket's peer may be systemd, so the pid in the answer is better. But a peer of 0 is in
     * another container, and then that pid means nothing here. */
    pid_t answered = read_pid(fd);
    pid_t pid = peer.pid != 0 && answered != 0 ? answered : peer.pid;

    int process_fd = (int)syscall(SYS_pidfd_open, pid, 0);
    struct pollfd gone = {.fd = process_fd, .events = POLLIN};
    if (process_fd < 0)
        gone = (struct pollfd){.fd = fd, .events = POLLRDHUP};
    bool stopped = poll(&gone, 1, TIMEOUT_MS) > 0;
    if (process_fd >= 0)
        close(process_fd);
    return stopped || error_set(error, KILN_BUSY, "the daemon does not stop; kill process %d", pid);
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
            "flight first. The next request starts another.\n"
            "\n"
            "Example:\n"
            "  kiln stop\n",
    .run = run,
};
