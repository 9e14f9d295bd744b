/* The client and the queue of kiln.h. Each call that waits for a reply borrows a channel of its
 * own, so threads never wait for one another. A queue keeps one polled channel. */
#include "client/connection/client.h"

#include "client/connection/channel.h"
#include "client/protocol/result.h"

#include <limits.h>
#include <pthread.h>

enum { MAX_SPARE_CHANNELS = 16 };

struct kiln_client {
    struct settings settings;
    struct channel *spare[MAX_SPARE_CHANNELS];
    size_t spare_count;
    unsigned forks; /* The value of `forks` when the spare channels were made. */
};

/* One lock guards the spare channels of all clients, so that a fork can hold it. */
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
        channel_free(client->spare[--client->spare_count]);
}

static struct channel *borrow_channel(struct kiln_client *client, struct kiln_error *error)
{
    lock_spares();
    /* A child that read from its parent's sockets would take its parent's replies. */
    if (client->forks != forks)
        drop_spares(client);
    client->forks = forks;
    struct channel *channel = client->spare_count ? client->spare[--client->spare_count] : NULL;
    unlock_spares();
    if (!channel)
        channel = channel_new(&client->settings, CHANNEL_WAITS);
    if (!channel)
        error_no_memory(error);
    return channel;
}

static void return_channel(struct kiln_client *client, struct channel *channel, bool reusable)
{
    lock_spares();
    bool kept = reusable && client->spare_count < MAX_SPARE_CHANNELS;
    if (kept)
        client->spare[client->spare_count++] = channel;
    unlock_spares();
    if (!kept)
        channel_free(channel);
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
static bool collect(struct channel *channel, size_t count, struct kiln_error *error)
{
    for (size_t i = 0; i < count; i++) {
        struct kiln_result *result = NULL;
        void *place = NULL;
        if (!channel_take(channel, &result, &place, error))
            return false;
        *(struct kiln_result **)place = result;
    }
    return true;
}

struct kiln_result *client_ask(struct kiln_client *client, const struct wire_frame *request,
                               struct kiln_error *error)
{
    struct kiln_result *result = NULL;
    struct channel *channel = borrow_channel(client, error);
    bool done =
        channel && channel_add(channel, request, &result, error) && collect(channel, 1, error);
    return_channel(client, channel, done);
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
    struct channel *channel = borrow_channel(client, error);
    bool done = channel != NULL;
    for (size_t i = 0; i < count; i++) {
        struct wire_frame request = client_spec_frame(specs[i], folder);
        results[i] = NULL;
        done = done && channel_add(channel, &request, &results[i], error);
    }
    done = done && collect(channel, count, error);
    return_channel(client, channel, done);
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

/* ---- Queues ---- */

struct kiln_queue {
    struct channel *channel;
    pid_t owner; /* After a fork, only this process may use the channel. */
};

struct kiln_queue *kiln_queue_open(struct kiln_client *client, struct kiln_error *error)
{
    struct kiln_queue *queue = malloc(sizeof *queue);
    if (queue)
        *queue = (struct kiln_queue){channel_new(&client->settings, CHANNEL_POLLED), getpid()};
    if (queue && queue->channel)
        return queue;
    error_from_errno(error, "cannot make a queue");
    free(queue);
    return NULL;
}

void kiln_queue_close(struct kiln_queue *queue)
{
    if (queue)
        channel_free(queue->channel);
    free(queue);
}

static bool check_owner(const struct kiln_queue *queue, struct kiln_error *error)
{
    return queue->owner == getpid() ||
           error_set(error, KILN_FORBIDDEN, "this queue is the parent process's; open another");
}

bool queue_submit_frame(struct kiln_queue *queue, const struct wire_frame *request, void *tag,
                        struct kiln_error *error)
{
    return check_owner(queue, error) && channel_add(queue->channel, request, tag, error) &&
           channel_send(queue->channel, error);
}

bool kiln_queue_submit(struct kiln_queue *queue, const char *spec, void *tag,
                       struct kiln_error *error)
{
    char folder[PATH_MAX];
    struct wire_frame request = client_spec_frame(spec, getcwd(folder, sizeof folder));
    return queue_submit_frame(queue, &request, tag, error);
}

int kiln_queue_fd(const struct kiln_queue *queue)
{
    return channel_fd(queue->channel);
}

bool kiln_queue_take(struct kiln_queue *queue, struct kiln_result **result, void **tag,
                     struct kiln_error *error)
{
    void *unwanted = NULL;
    *result = NULL;
    return check_owner(queue, error) &&
           channel_take(queue->channel, result, tag ? tag : &unwanted, error);
}
