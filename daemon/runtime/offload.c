#include "daemon/runtime/offload.h"

#include "cache/remote/thread_pool.h"

#include <pthread.h>

struct offloaded {
    uv_work_t request;
    void (*work)(void *data);
    void (*done)(void *data);
};

static void on_work(uv_work_t *request)
{
    struct offloaded *offloaded = (struct offloaded *)request;
    if (offloaded->work)
        offloaded->work(request->data);
}

static void on_done(uv_work_t *request, int status)
{
    (void)status;
    struct offloaded *offloaded = (struct offloaded *)request;
    if (offloaded->done)
        offloaded->done(request->data);
    free(offloaded);
}

void offload(void (*work)(void *data), void (*done)(void *data), void *data)
{
    struct offloaded *offloaded = must_alloc(sizeof *offloaded);
    *offloaded = (struct offloaded){.request.data = data, .work = work, .done = done};
    uv_queue_work(uv_default_loop(), &offloaded->request, on_work, on_done);
}

enum { WAITING_THREADS = 8 };

static struct thread_pool *waiting_threads;

/* The event loop takes this lock before it calls `done`. That makes the thread's writes visible,
 * and keeps the loop from freeing the handle while uv_async_send() is still using it. */
static pthread_mutex_t handover_lock = PTHREAD_MUTEX_INITIALIZER;

struct waiting {
    uv_async_t finished;
    void (*work)(void *data);
    void (*done)(void *data);
};

static void do_waiting(void *data)
{
    struct waiting *waiting = data;
    waiting->work(waiting->finished.data);
    pthread_mutex_lock(&handover_lock);
    uv_async_send(&waiting->finished);
    pthread_mutex_unlock(&handover_lock);
}

static void on_waiting_closed(uv_handle_t *handle)
{
    free(handle);
}

static void on_waited(uv_async_t *finished)
{
    pthread_mutex_lock(&handover_lock);
    pthread_mutex_unlock(&handover_lock);
    ((struct waiting *)finished)->done(finished->data);
    uv_close((uv_handle_t *)finished, on_waiting_closed);
}

void offload_waiting(void (*work)(void *data), void (*done)(void *data), void *data)
{
    struct waiting *waiting = must_alloc(sizeof *waiting);
    *waiting = (struct waiting){.finished.data = data, .work = work, .done = done};
    uv_async_init(uv_default_loop(), &waiting->finished, on_waited);
    if (!waiting_threads)
        waiting_threads = thread_pool_new(WAITING_THREADS);
    thread_pool_add(waiting_threads, do_waiting, waiting);
}

void offload_finish(void)
{
    thread_pool_free(waiting_threads);
    waiting_threads = NULL;
}
