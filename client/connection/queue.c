/* The pollable form: a channel behind an epoll set, which outlasts any one connection. */
#include "client/connection/client.h"

#include "client/base/base.h"

#include <limits.h>
#include <sys/epoll.h>

struct kiln_queue {
    struct channel *channel;
    int epoll_fd;
    pid_t owner;
};

struct kiln_queue *kiln_queue_open(struct kiln_client *client, struct kiln_error *error)
{
    struct kiln_queue *queue = calloc(1, sizeof *queue);
    if (queue) {
        queue->owner = getpid();
        queue->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
        if (queue->epoll_fd >= 0)
            queue->channel = channel_new(client_settings(client), queue->epoll_fd);
    }
    if (queue && queue->channel)
        return queue;
    error_from_errno(error, "cannot make a queue");
    kiln_queue_close(queue);
    return NULL;
}

void kiln_queue_close(struct kiln_queue *queue)
{
    if (!queue)
        return;
    channel_free(queue->channel);
    if (queue->epoll_fd >= 0)
        close(queue->epoll_fd);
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
    return queue->epoll_fd;
}

bool kiln_queue_take(struct kiln_queue *queue, struct kiln_result **result, void **tag,
                     struct kiln_error *error)
{
    void *unwanted = NULL;
    *result = NULL;
    return check_owner(queue, error) &&
           channel_take(queue->channel, false, result, tag ? tag : &unwanted, error);
}
