/* kiln stop: ends the daemon. It speaks for itself, since libkiln would start one to ask it. */
#include "client/base/memory.h"
#include "client/client.h"
#include "client/dial.h"
#include "client/error.h"
#include "tools/kiln/command.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    PATIENCE_MS = 60000
};

static void send_frame(int fd, enum wire_type type, const char *json)
{
    struct wire_frame frame = {.type = type, .json = json, .json_size = strlen(json)};
    AUTO_FREE char *bytes = must_alloc(wire_size(&frame));
    wire_encode(&frame, bytes);
    send(fd, bytes, wire_size(&frame), MSG_NOSIGNAL); /* If this fails, it is leaving already. */
}

static bool stop(int fd, pid_t pid, struct kiln_error *error)
{
    /* A daemon in another container has no pid here, and then only its socket can be watched. */
    int process_fd = (int)syscall(SYS_pidfd_open, pid, 0);
    send_frame(fd, WIRE_HELLO, "{}");
    send_frame(fd, WIRE_COMMAND, "{\"command\": \"stop\"}");
    struct pollfd gone = {.fd = process_fd, .events = POLLIN};
    if (process_fd < 0)
        gone = (struct pollfd){.fd = fd, .events = POLLRDHUP};
    bool stopped = poll(&gone, 1, PATIENCE_MS) > 0;
    if (process_fd >= 0)
        close(process_fd);
    return stopped || error_set(error, KILN_BUSY, "the daemon does not stop; kill process %d", pid);
}

static int run(int argc, char **argv)
{
    command_parse_json_option(argc, argv);
    if (optind < argc)
        return command_usage_error("unexpected '%s'", argv[optind]);
    struct kiln_error error;
    int fd = dial_running(client_settings(command_client())->socket, &error);
    if (fd < 0 && errno != ECONNREFUSED)
        return command_fail(&error);
    if (fd >= 0) {
        struct ucred daemon = {0};
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &daemon, &(socklen_t){sizeof daemon});
        bool stopped = stop(fd, daemon.pid, &error);
        close(fd);
        if (!stopped)
            return command_fail(&error);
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
