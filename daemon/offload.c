#include "daemon/offload.h"

#include "client/base/memory.h"

struct offloaded {
    uv_work_t request;
    void (*work)(void *data);
    void (*done)(void *data);
};

static void on_work(uv_work_t *request)
{
    ((struct offloaded *)request)->work(request->data);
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
