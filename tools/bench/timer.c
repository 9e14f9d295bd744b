/*
 * The benchmark's timed loops. They are in C because a hit through libkiln takes some tens of
 * microseconds, and a whole `kiln` process a few milliseconds, both of which Python would distort.
 *
 *     kiln-timer [SETTINGS...]
 *
 * Client 0 takes its settings from the environment, and each SETTINGS, a JSON object, opens one
 * more client. The program reads one JSON request a line, runs its sides in turn, and answers with
 * a line that holds each side's times. host/timer.py documents the fields. Any failure ends the
 * program, since a figure from a run that went wrong would mislead.
 */
#include "client/base/base.h"
#include "client/protocol/wire.h"

#include <err.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

/* The load is a number of compiles that are kept in flight while the sides are timed. */
struct load {
    struct kiln_queue *queue; /* NULL when the machine is to be idle. */
    const char *source;
    const char *arch;
    int submitted;
};

/* The echo is a child process that only answers on a Unix socket. No hit can be faster. */
struct echo {
    pid_t pid; /* 0 when there is none. */
    int fd;
    size_t request_bytes;
    size_t reply_bytes;
    char *buffer;
};

/* A side is one of the things that a request compares. Its texts are borrowed from the request. */
struct side {
    int64_t (*time_ns)(struct side *side);
    struct kiln_client *client;
    const char **texts; /* The specs, or a command's words, and then NULL. */
    size_t text_count;
    size_t sent_count;
    const char *cache; /* What every result must be: "hit" or "miss". */
    int64_t fewest_lines;
    struct echo echo;
    int64_t repeats; /* The side is timed this often in each round. */
    json_t *times_ns;
};

static struct kiln_error error;

static void require(bool ok)
{
    if (!ok)
        errx(1, "%s", error.message);
}

/* Requires that a result is ok and has this `cache` field, and frees it. */
static void check_and_free(struct kiln_result *result, const char *cache)
{
    if (kiln_result_reason(result, &error))
        errx(1, "a request failed as %s: %s", kiln_class_name(error.kind), error.message);
    /* Parsing the reply takes longer than a hit, and would use up the next hit's time slice. */
    AUTO_FREE char *field = must_format("\"cache\":\"%s\"", cache);
    if (!strstr(kiln_result_json(result), field))
        errx(1, "expected a %s, but got %s", cache, kiln_result_json(result));
    kiln_result_free(result);
}

/* Times one kiln_compile(). Successive calls go round the side's specs. */
static int64_t time_compile(struct side *side)
{
    const char *spec = side->texts[side->sent_count++ % side->text_count];
    int64_t start_ns = clock_monotonic_ns();
    struct kiln_result *result = kiln_compile(side->client, spec, &error);
    int64_t elapsed_ns = clock_monotonic_ns() - start_ns;
    require(result);
    check_and_free(result, side->cache);
    return elapsed_ns;
}

/* Sends all the side's specs as one batch, and returns the time for each spec. */
static int64_t time_batch(struct side *side)
{
    size_t count = side->text_count;
    assert(count > 0);
    AUTO_FREE struct kiln_result **results = must_resize(NULL, count, sizeof(struct kiln_result *));
    int64_t start_ns = clock_monotonic_ns();
    require(kiln_compile_batch(side->client, side->texts, count, results, &error));
    int64_t elapsed_ns = clock_monotonic_ns() - start_ns;
    for (size_t i = 0; i < count; i++)
        check_and_free(results[i], side->cache);
    return elapsed_ns / (int64_t)count;
}

/* Starts a command with a socket as its standard input and output, and returns the other end. */
static FILE *spawn(const char **argv, pid_t *pid)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        err(1, "cannot make a socket");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    int failure = posix_spawn(pid, argv[0], &actions, NULL, (char *const *)argv, environ);
    if (failure)
        errx(1, "cannot start %s: %s", argv[0], strerror(failure));
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    return must(fdopen(ends[0], "r"));
}

/* Reads a command's output to its end: as a result if the side has a `cache`, else as lines. */
static bool read_output(const struct side *side, FILE *output)
{
    if (side->cache) {
        json_auto_t *result = json_loadf(output, 0, NULL);
        return text_equals(json_get_string(result, "cache"), side->cache);
    }
    int64_t lines = 0;
    for (char line[1024]; fgets(line, sizeof line, output);)
        lines++;
    return lines >= side->fewest_lines;
}

/* Times a whole process, from its start to its end. */
static int64_t time_command(struct side *side)
{
    int64_t start_ns = clock_monotonic_ns();
    pid_t pid = 0;
    FILE *output = spawn(side->texts, &pid);
    bool is_expected = read_output(side, output);
    fclose(output);
    int status = 0;
    if (waitpid(pid, &status, 0) < 0 || status != 0)
        errx(1, "%s %s failed with wait status %d", side->texts[0], side->texts[1], status);
    if (!is_expected)
        errx(1, "%s %s did not print what it should", side->texts[0], side->texts[1]);
    return clock_monotonic_ns() - start_ns;
}

static bool receive(int fd, char *buffer, size_t size)
{
    return recv(fd, buffer, size, MSG_WAITALL) == (ssize_t)size;
}

/* Starts an echo whose requests and replies are as long as those of a hit of `spec`. */
static void echo_start(struct echo *echo, struct kiln_client *client, const char *spec)
{
    AUTO_FREE char *folder = must(getcwd(NULL, 0));
    struct kiln_result *result = kiln_compile(client, spec, &error);
    require(result);
    size_t code_bytes = 0;
    kiln_result_code(result, &code_bytes);
    echo->request_bytes = WIRE_HEADER_BYTES + strlen(spec) + strlen(folder);
    echo->reply_bytes = WIRE_HEADER_BYTES + strlen(kiln_result_json(result)) + code_bytes;
    echo->buffer = must_alloc(echo->request_bytes + echo->reply_bytes);
    check_and_free(result, "hit");

    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0 || (echo->pid = fork()) < 0)
        err(1, "cannot start the echo");
    if (echo->pid == 0) {
        close(ends[0]);
        while (receive(ends[1], echo->buffer, echo->request_bytes))
            file_write_all(ends[1], echo->buffer, echo->reply_bytes);
        _exit(0);
    }
    close(ends[1]);
    echo->fd = ends[0];
}

static void echo_stop(struct echo *echo)
{
    shutdown(echo->fd, SHUT_WR);
    waitpid(echo->pid, NULL, 0);
    close(echo->fd);
    free(echo->buffer);
}

/* Times one round trip to the echo. */
static int64_t time_echo(struct side *side)
{
    const struct echo *echo = &side->echo;
    int64_t start_ns = clock_monotonic_ns();
    if (!file_write_all(echo->fd, echo->buffer, echo->request_bytes) ||
        !receive(echo->fd, echo->buffer, echo->reply_bytes))
        errx(1, "the echo stopped answering");
    return clock_monotonic_ns() - start_ns;
}

/* Submits the load's source with a comment at its end that makes it new to the cache. */
static void load_submit(struct load *load)
{
    AUTO_FREE char *source = must_format("%s// %d\n", load->source, ++load->submitted);
    json_auto_t *json = json_pack("{ss ss}", "source", source, "arch", load->arch);
    AUTO_FREE char *spec = must(json_dumps(json, JSON_COMPACT));
    require(kiln_queue_submit(load->queue, spec, NULL, &error));
}

static void load_start(struct load *load, const json_t *json, struct kiln_client *client)
{
    load->source = json_get_string(json, "source");
    load->arch = json_get_string(json, "arch");
    load->queue = kiln_queue_open(client, &error);
    require(load->queue);
    for (int64_t i = 0; i < json_get_integer(json, "in_flight"); i++)
        load_submit(load);
}

/* Submits a new compile for each one that has finished. */
static void load_top_up(struct load *load)
{
    while (load->queue) {
        struct kiln_result *result = NULL;
        void *tag = NULL;
        require(kiln_queue_take(load->queue, &result, &tag, &error));
        if (!result)
            return;
        check_and_free(result, "miss");
        load_submit(load);
    }
}

static void side_start(struct side *side, const json_t *json, struct kiln_client **clients)
{
    const char *kind = json_get_string(json, "kind");
    const json_t *texts = json_object_get(json, "texts");
    side->client = clients[json_get_integer(json, "client")];
    side->texts = must(json_array_lend_strings(texts));
    side->text_count = json_array_size(texts);
    side->repeats = json_get_integer(json, "repeats");
    side->times_ns = json_array();
    side->cache = json_get_string(json, "cache");
    side->fewest_lines = json_get_integer(json, "fewest_lines");

    if (text_equals(kind, "compile")) {
        side->time_ns = time_compile;
    } else if (text_equals(kind, "batch")) {
        side->time_ns = time_batch;
    } else if (text_equals(kind, "command")) {
        side->time_ns = time_command;
    } else {
        side->time_ns = time_echo;
        echo_start(&side->echo, side->client, side->texts[0]);
    }
}

static void side_take_turn(struct side *side, struct load *load)
{
    for (int64_t i = 0; i < side->repeats; i++) {
        load_top_up(load);
        json_array_append_new(side->times_ns, json_integer(side->time_ns(side)));
    }
}

/* Returns a list with one list of times for each side. */
static json_t *answer(const json_t *request, struct kiln_client **clients)
{
    const json_t *list = json_object_get(request, "sides");
    size_t count = json_array_size(list);
    AUTO_FREE struct side *sides = must_alloc(count * sizeof *sides);
    for (size_t i = 0; i < count; i++)
        side_start(&sides[i], json_array_get(list, i), clients);
    struct load load = {0};
    const json_t *wanted_load = json_object_get(request, "load");
    if (json_is_object(wanted_load))
        load_start(&load, wanted_load, clients[0]);

    /* The sides take turns, and each round starts with another, so all meet the same load. */
    for (int64_t round = 0; round < json_get_integer(request, "rounds"); round++)
        for (size_t turn = 0; turn < count; turn++)
            side_take_turn(&sides[(round + turn) % count], &load);

    kiln_queue_close(load.queue);
    json_t *times = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(times, sides[i].times_ns);
        if (sides[i].echo.pid)
            echo_stop(&sides[i].echo);
        free(sides[i].texts);
    }
    return times;
}

int main(int argc, char **argv)
{
    must_allocate_json();
    AUTO_FREE struct kiln_client **clients = must_resize(NULL, argc, sizeof(struct kiln_client *));
    for (int i = 0; i < argc; i++) {
        clients[i] = kiln_client_open(i == 0 ? NULL : argv[i], &error);
        require(clients[i]);
    }

    for (json_t *request; (request = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL));) {
        json_auto_t *reply = answer(request, clients);
        json_decref(request);
        json_dumpf(reply, stdout, JSON_COMPACT);
        putchar('\n');
        fflush(stdout);
    }

    for (int i = 0; i < argc; i++)
        kiln_client_close(clients[i]);
    return 0;
}
