/* A request is in one of two places until finish() frees it: on a thread, where it walks its
 * ladder, or among the waiters of the job that settles its miss. One that is given a lease is
 * answered at once, and stays among the waiters for as long as the lease lasts. */
#include "daemon/request/request.h"

#include "daemon/jobs/scheduler.h"
#include "daemon/request/ladder_walk.h"
#include "daemon/runtime/offload.h"

struct request {
    struct ticket *ticket;
    int64_t arrived_ms;
    struct ladder_walk walk;
    struct waiter waiter;
    struct reply *reply;
};

static void finish(struct request *request)
{
    struct ticket *ticket = request->ticket;
    /* A request that is cut short by the daemon's end gets no answer, so its client asks again. */
    bool is_cut_short =
        ticket->daemon->is_stopping && request->reply && request->reply->reason == KILN_BUSY;
    struct reply *reply = is_cut_short ? NULL : request->reply;
    if (reply && !request->walk.spec.cached_only) {
        stats_count_reply(&ticket->daemon->stats, reply);
        memo_add(ticket->daemon->memo, ticket->context, &ticket->frame, reply,
                 &request->walk.basis);
    }
    ladder_walk_clear(&request->walk);
    ticket->answer(ticket, reply);
    reply_unref(request->reply);
    free(request);
}

static void advance(void *data)
{
    struct request *request = data;
    request->reply = ladder_walk_advance(&request->walk);
}

static void on_advanced(void *data);

static void on_wait_ended(void *owner, struct task *task, const struct kiln_error *error)
{
    struct request *request = owner;
    if (request->waiter.has_lease) {
        finish(request);
        return;
    }
    struct outcome outcome =
        task ? *compile_outcome(task) : (struct outcome){.error = *error, .origin = ORIGIN_COMPILE};
    ladder_walk_resume(&request->walk, &outcome, request->waiter.has_joined);
    offload(advance, on_advanced, request);
}

static void on_lease(void *owner)
{
    struct ticket *ticket = ((struct request *)owner)->ticket;
    struct reply *reply = result_lease();
    ticket->answer_early(ticket, reply);
    reply_unref(reply);
}

static void submit_miss(struct request *request)
{
    struct daemon *daemon = request->ticket->daemon;
    struct ladder_walk *walk = &request->walk;
    int64_t wait_ms = ladder_walk_wait_ms(walk);
    int64_t deadline_ms = wait_ms >= 0 ? request->arrived_ms + wait_ms : 0;
    request->waiter = (struct waiter){on_wait_ended, request, deadline_ms, .on_lease = on_lease,
                                      .client = request->ticket->client};
    if (walk->client_result.answer.fields)
        request->waiter.result = &walk->client_result;
    bool waits = wait_ms < 0 || clock_monotonic_ms() < deadline_ms;
    enum priority priority =
        waits && !walk->spec.background ? PRIORITY_INTERACTIVE : PRIORITY_BACKGROUND;

    /* A request whose time is up still has its kernel compiled, for the next one. */
    struct kiln_error error = scheduler_pending;
    bool is_submitted =
        scheduler_submit(daemon->scheduler, compile_task_new(daemon, &walk->miss), priority,
                         walk->spec.timeout_ms, waits ? &request->waiter : NULL, &error);
    if (!is_submitted || !waits)
        on_wait_ended(request, NULL, &error);
}

static void on_advanced(void *data)
{
    struct request *request = data;
    if (request->reply || !request->ticket->connection)
        finish(request);
    else
        submit_miss(request);
}

/* The client has gone. A request that is on a thread notices that when it returns. */
static void on_abandoned(void *handler)
{
    struct request *request = handler;
    if (!request->waiter.job)
        return;
    scheduler_withdraw(&request->waiter);
    finish(request);
}

void request_start(struct ticket *ticket)
{
    struct request *request = must_alloc(sizeof *request);
    request->ticket = ticket;
    request->arrived_ms = clock_monotonic_ms();
    ticket->on_abandoned = on_abandoned;
    ticket->handler = request;
    request->walk = (struct ladder_walk){ticket->context, .frame = &ticket->frame};
    offload(advance, on_advanced, request);
}
