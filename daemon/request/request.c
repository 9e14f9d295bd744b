#include "daemon/request/request.h"

#include "client/base/clock.h"
#include "client/base/memory.h"
#include "daemon/jobs/jobs.h"
#include "daemon/offload.h"
#include "daemon/request/descent.h"
#include "daemon/request/memo.h"

#include <stddef.h>

/* It is either on a thread or waiting for a job, until finish() frees it. */
struct request {
    struct ticket ticket;
    struct waiter waiter;
    struct wire_frame frame; /* It owns the bytes. */
    int64_t arrived_ms;
    struct descent descent;
    struct reply *reply;
};

static void finish(struct request *request)
{
    struct server *server = request->ticket.server;
    if (request->reply && !request->descent.spec.cached_only) {
        stats_count_reply(&server->stats, request->reply);
        memo_add(server->memo, request->ticket.context, &request->frame, request->reply,
                 &request->descent.basis);
    }
    descent_clear(&request->descent);
    ticket_answer(&request->ticket, request->reply);
    reply_unref(request->reply);
    free((char *)request->frame.json);
    free((char *)request->frame.data);
    free(request);
}

static void advance(void *data)
{
    struct request *request = data;
    request->reply = descent_advance(&request->descent);
}

static void on_advanced(void *data);

static void on_wait_ended(struct waiter *waiter, enum wait_end end, struct task *task)
{
    struct request *request = (struct request *)((char *)waiter - offsetof(struct request, waiter));
    struct outcome outcome = {.tier = waiter->joined ? TIER_JOINED : TIER_MISS};
    if (end == WAIT_DONE)
        outcome = *compile_outcome(task);
    else if (end == WAIT_LEFT)
        descent_explain_pending(&outcome.error);
    else if (end == WAIT_OUT_OF_TIME)
        jobs_explain_timeout(waiter->timeout_ms, &outcome.error);
    else
        jobs_explain_stop(&outcome.error);
    descent_accept(&request->descent, &outcome, waiter->joined);
    offload(advance, on_advanced, request);
}

static void await_compile(struct request *request)
{
    struct server *server = request->ticket.server;
    struct descent *descent = &request->descent;
    int64_t wait_ms = descent_wait_ms(descent);
    request->waiter = (struct waiter){
        .on_end = on_wait_ended,
        .leave_ms = wait_ms >= 0 ? request->arrived_ms + wait_ms : 0,
    };
    bool waits = wait_ms < 0 || clock_monotonic_ms() < request->waiter.leave_ms;
    bool hurried = waits && !descent->spec.background;
    struct outcome outcome = {.tier = TIER_MISS};
    bool submitted =
        jobs_submit(server->jobs, compile_task_new(server, &descent->lookup),
                    hurried ? PRIORITY_INTERACTIVE : PRIORITY_BACKGROUND, descent->spec.timeout_ms,
                    waits ? &request->waiter : NULL, &outcome.error);
    if (submitted && waits)
        return;
    if (submitted)
        descent_explain_pending(&outcome.error);
    descent_accept(descent, &outcome, false);
    offload(advance, on_advanced, request);
}

static void on_advanced(void *data)
{
    struct request *request = data;
    if (request->reply || !request->ticket.connection)
        finish(request);
    else
        await_compile(request);
}

static void on_abandoned(struct ticket *ticket)
{
    struct request *request = (struct request *)ticket;
    if (!request->waiter.job)
        return;
    jobs_withdraw(&request->waiter);
    finish(request);
}

void request_start(struct connection *connection, const struct wire_frame *frame)
{
    struct request *request = must_alloc(sizeof *request);
    ticket_open(&request->ticket, connection, frame);
    request->ticket.on_abandoned = on_abandoned;
    request->frame = *frame;
    request->frame.json = must_copy_bytes(frame->json, frame->json_size);
    request->frame.data = must_copy_bytes(frame->data, frame->data_size);
    request->arrived_ms = clock_monotonic_ms();
    descent_init(&request->descent, request->ticket.context, &request->frame);
    offload(advance, on_advanced, request);
}
