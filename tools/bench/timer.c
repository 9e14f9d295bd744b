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
#include "client/base/clock.h"
#include "client/protocol/wire.h"
#include "tools/bench/measure.h"

#include <err.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum { MAX_SIDES = 2 };

/* Compiles that are kept in flight while the sides are timed. */
struct load {
    struct kiln_queue *queue; /* NULL when the machine is to be idle. */
    const char *source;
    const char *arch;
    int submitted;
};

/* A child process that answers on a Unix socket and does nothing else: the floor for a hit. */
struct echo {
    pid_t pid; /* 0 when there is none. */
    int fd;
    size_t request_bytes;
    size_t reply_bytes;
    char *buffer;
};

/* One of the things that a request compares. Its texts are borrowed from the request. */
struct side {
    int64_t (*time_ns)(struct side *side);
    struct kiln_client *client;
    const char **texts; /* The specs, or a command's words, and then NULL. */
    size_t text_count;
    size_t sent_count;
    const char *cache; /* What every result must be: "hit" or "miss". */
    int64_t fewest_lines;
    struct echo echo;
    struct load *load;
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

/* Makes the echo's requests and replies as long as those of a hit of `spec`. */
static void echo_copy_sizes(struct echo *echo, struct kiln_client *client, const char *spec)
{
    AUTO_FREE char *folder = must(getcwd(NULL, 0));
    struct kiln_result *result = kiln_compile(client, spec, &error);
    require(result);
    size_t code_bytes = 0;
    kiln_result_code(result, &code_bytes);
    echo->request_bytes = WIRE_HEADER_BYTES + strlen(spec) + strlen(folder);
    echo->reply_bytes = WIRE_HEADER_BYTES + strlen(kiln_result_json(result)) + code_bytes;
    check_and_free(result, "hit");
}

__attribute__((noreturn)) static void echo_serve(const struct echo *echo, int fd)
{
    while (receive(fd, echo->buffer, echo->request_bytes))
        file_write_all(fd, echo->buffer, echo->reply_bytes);
    _exit(0);
}

static void echo_start(struct echo *echo, struct kiln_client *client, const char *spec)
{
    echo_copy_sizes(echo, client, spec);
    echo->buffer = must_alloc(echo->request_bytes + echo->reply_bytes);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0 || (echo->pid = fork()) < 0)
        err(1, "cannot start the echo");
    close(ends[echo->pid == 0 ? 0 : 1]);
    if (echo->pid == 0)
        echo_serve(echo, ends[1]);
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
    for (;;) {
        struct kiln_result *result = NULL;
        void *tag = NULL;
        require(kiln_queue_take(load->queue, &result, &tag, &error));
        if (!result)
            return;
        check_and_free(result, "miss");
        load_submit(load);
    }
}

static int64_t time_side(void *context)
{
    struct side *side = context;
    if (side->load->queue)
        load_top_up(side->load);
    return side->time_ns(side);
}

static void side_start(struct side *side, const json_t *json, struct kiln_client **clients)
{
    const char *kind = json_get_string(json, "kind");
    const json_t *texts = json_object_get(json, "texts");
    side->client = clients[json_get_integer(json, "client")];
    side->texts = must(json_array_lend_strings(texts));
    side->text_count = json_array_size(texts);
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

static void side_stop(struct side *side)
{
    if (side->echo.pid)
        echo_stop(&side->echo);
    free(side->texts);
}

/* Returns a list with one list of times for each contender. */
static json_t *take_samples(const struct contender *contenders, int count, int rounds)
{
    int64_t *samples_ns[MAX_SIDES] = {0};
    for (int i = 0; i < count; i++)
        samples_ns[i] = must_resize(NULL, (size_t)rounds * contenders[i].repeats, sizeof(int64_t));
    measure_samples(contenders, count, rounds, samples_ns);

    json_t *lists = json_array();
    for (int i = 0; i < count; i++) {
        json_t *list = json_array();
        for (int sample = 0; sample < rounds * contenders[i].repeats; sample++)
            json_array_append_new(list, json_integer(samples_ns[i][sample]));
        json_array_append_new(lists, list);
        free(samples_ns[i]);
    }
    return lists;
}

static json_t *answer(const json_t *request, struct kiln_client **clients)
{
    const json_t *list = json_object_get(request, "sides");
    int count = (int)json_array_size(list);
    assert(count <= MAX_SIDES);
    struct load load = {0};
    struct side sides[MAX_SIDES] = {{.load = &load}, {.load = &load}};
    struct contender contenders[MAX_SIDES] = {0};
    for (int i = 0; i < count; i++) {
        const json_t *json = json_array_get(list, i);
        side_start(&sides[i], json, clients);
        int repeats = (int)json_get_integer(json, "repeats");
        contenders[i] = (struct contender){time_side, &sides[i], repeats};
    }
    const json_t *wanted_load = json_object_get(request, "load");
    if (json_is_object(wanted_load))
        load_start(&load, wanted_load, clients[0]);

    json_t *samples = take_samples(contenders, count, (int)json_get_integer(request, "rounds"));
    kiln_queue_close(load.queue);
    for (int i = 0; i < count; i++)
        side_stop(&sides[i]);
    return samples;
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
