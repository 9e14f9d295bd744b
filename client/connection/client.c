/* The client of kiln.h. Each call that waits for a reply borrows a queue of its own, so threads
 * never wait for one another. */
#include "client/connection/client.h"

#include <limits.h>
#include <pthread.h>

enum { MAX_SPARE_QUEUES = 16 };

struct kiln_client {
    struct settings settings;
    struct kiln_queue *spare[MAX_SPARE_QUEUES];
    size_t spare_count;
    unsigned forks; /* The value of `forks` when the spare queues were made. */
};

/* One lock guards the spare queues of all clients, so that a fork can hold it. */
static pthread_mutex_t spare_lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned forks;

static void lock_spares(void)
{
    pthread_mutex_lock(&spare_lock);
}

static void unlock_spares(void)
{
    pthread_mutex_unlock(&spare_lock);
}

static void on_forked(void)
{
    forks++;
    unlock_spares();
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(lock_spares, unlock_spares, on_forked);
}

static void drop_spares(struct kiln_client *client)
{
    while (client->spare_count > 0)
        kiln_queue_close(client->spare[--client->spare_count]);
}

static struct kiln_queue *borrow_queue(struct kiln_client *client, struct kiln_error *error)
{
    lock_spares();
    /* A child that read from its parent's sockets would take its parent's replies. */
    if (client->forks != forks)
        drop_spares(client);
    client->forks = forks;
    struct kiln_queue *queue = client->spare_count ? client->spare[--client->spare_count] : NULL;
    unlock_spares();
    if (!queue)
        queue = queue_new(&client->settings, QUEUE_WAITS);
    if (!queue)
        error_no_memory(error);
    return queue;
}

static void return_queue(struct kiln_client *client, struct kiln_queue *queue, bool reusable)
{
    lock_spares();
    bool kept = reusable && client->spare_count < MAX_SPARE_QUEUES;
    if (kept)
        client->spare[client->spare_count++] = queue;
    unlock_spares();
    if (!kept)
        kiln_queue_close(queue);
}

const char *kiln_version(void)
{
    return KILN_VERSION;
}

struct kiln_client *kiln_client_open(const char *settings, struct kiln_error *error)
{
    struct kiln_client *client = calloc(1, sizeof *client);
    if (client ? settings_load(&client->settings, settings, error) : error_no_memory(error))
        return client;
    free(client);
    return NULL;
}

void kiln_client_close(struct kiln_client *client)
{
    if (!client)
        return;
    drop_spares(client);
    settings_clear(&client->settings);
    free(client);
}

const struct settings *client_settings(const struct kiln_client *client)
{
    return &client->settings;
}

struct wire_frame client_spec_frame(const char *spec, const char *folder)
{
    return (struct wire_frame){
        .type = WIRE_COMPILE,
        .json = spec ? spec : "",
        .json_size = spec ? strlen(spec) : 0,
        .data = folder,
        .data_size = folder ? strlen(folder) : 0,
    };
}

/* Waits for `count` replies. Each request's tag points to where its result belongs. */
static bool collect(struct kiln_queue *queue, size_t count, struct kiln_error *error)
{
    for (size_t i = 0; i < count; i++) {
        struct kiln_result *result = NULL;
        void *place = NULL;
        if (!kiln_queue_take(queue, &result, &place, error))
            return false;
        *(struct kiln_result **)place = result;
    }
    return true;
}

struct kiln_result *client_ask(struct kiln_client *client, const struct wire_frame *request,
                               struct kiln_error *error)
{
    struct kiln_result *result = NULL;
    struct kiln_queue *queue = borrow_queue(client, error);
    bool done = queue && queue_add(queue, request, &result, error) && collect(queue, 1, error);
    return_queue(client, queue, done);
    return result;
}

struct kiln_result *kiln_compile(struct kiln_client *client, const char *spec,
                                 struct kiln_error *error)
{
    char folder[PATH_MAX];
    struct wire_frame request = client_spec_frame(spec, getcwd(folder, sizeof folder));
    return client_ask(client, &request, error);
}

bool kiln_compile_batch(struct kiln_client *client, const char *const *specs, size_t count,
                        struct kiln_result **results, struct kiln_error *error)
{
    AUTO_FREE char *folder = getcwd(NULL, 0);
    struct kiln_queue *queue = borrow_queue(client, error);
    bool done = queue != NULL;
    for (size_t i = 0; i < count; i++) {
        struct wire_frame request = client_spec_frame(specs[i], folder);
        results[i] = NULL;
        done = done && queue_add(queue, &request, &results[i], error);
    }
    done = done && collect(queue, count, error);
    return_queue(client, queue, done);
    for (size_t i = 0; i < count && !done; i++) {
        kiln_result_free(results[i]);
        results[i] = NULL;
    }
    return done;
}

json_t *client_command(struct kiln_client *client, const json_t *command, struct kiln_error *error)
{
    AUTO_FREE char *text = json_dumps(command, JSON_COMPACT);
    if (!text) {
        error_no_memory(error);
        return NULL;
    }
    struct wire_frame request = {.type = WIRE_COMMAND, .json = text, .json_size = strlen(text)};
    struct kiln_result *result = client_ask(client, &request, error);
    json_t *answer = NULL;
    if (result && !kiln_result_reason(result, error)) {
        answer = json_incref(result_fields(result));
        if (!answer)
            error_set(error, KILN_IO_ERROR, "cannot read the daemon's answer");
    }
    kiln_result_free(result);
    return answer;
}

struct kiln_queue *kiln_queue_open(struct kiln_client *client, struct kiln_error *error)
{
    struct kiln_queue *queue = queue_new(&client->settings, QUEUE_POLLED);
    if (!queue)
        error_from_errno(error, "cannot make a queue");
    return queue;
}

bool kiln_queue_submit(struct kiln_queue *queue, const char *spec, void *tag,
                       struct kiln_error *error)
{
    char folder[PATH_MAX];
    struct wire_frame request = client_spec_frame(spec, getcwd(folder, sizeof folder));
    return queue_submit_frame(queue, &request, tag, error);
}
