#include "daemon/server.h"

#include "cache/store/collect.h"
#include "client/base/clock.h"
#include "client/base/log.h"
#include "client/base/memory.h"
#include "daemon/connection.h"
#include "daemon/context.h"
#include "daemon/installation.h"
#include "daemon/jobs/jobs.h"
#include "daemon/offload.h"
#include "daemon/request/memo.h"

#include <sys/param.h>
#include <sys/socket.h>

enum {
    CHORES_INTERVAL_MS = 1000,
    PULSE_INTERVAL_MS = 1000,
    STOPPING_INTERVAL_MS = 2,
    GRACE_MS = 10000,     /* For compiles in flight to finish. */
    HANDOVER_MS = 600000, /* More of that, when it leaves for a new Kiln. */
    LAST_WORDS_MS = 1000, /* After that, for clients to read their answers. */
    FLUSH_MS = 5000,      /* Or for writes to reach the remote. */
};

static const int stop_signals[] = {SIGTERM, SIGINT, SIGHUP};

struct life {
    struct server server;
    struct endpoint *endpoint;
    struct installation installation;
    bool is_installed; /* As the last chores found. */
    uv_pipe_t listener;
    uv_timer_t timer;
    uv_timer_t pulse;
    uv_signal_t signals[COUNT_OF(stop_signals)];
    int64_t stopped_ms; /* When the grace begins. */
    bool doing_chores;
};

static void on_connection(uv_stream_t *listener, int status)
{
    if (status == 0)
        connection_accept(listener->data, listener);
    else
        log_line("cannot accept a connection: %s", uv_strerror(status));
}

static void on_signal(uv_signal_t *handle, int number)
{
    (void)number;
    server_stop(handle->data, "on a signal");
}

static void do_chores(void *data)
{
    struct life *life = data;
    life->is_installed = installation_is_unchanged(&life->installation);
    cache_flush(life->server.cache);
}

/* The next client starts the new one. Nobody waits for this one to go, so its compiles finish. */
static void make_way(struct life *life)
{
    life->server.outdated = true;
    log_line("Kiln has been upgraded or removed");
    if (!life->server.config->background || life->server.stopping)
        return;
    server_stop(&life->server, "for the new one");
    life->stopped_ms += HANDOVER_MS;
}

static void on_chores_done(void *data)
{
    struct life *life = data;
    life->doing_chores = false;
    if (!life->is_installed && !life->server.outdated)
        make_way(life);
}

/* What a daemon that was killed has left. */
static void sweep(void *cache)
{
    scratch_sweep();
    collect_orphans(cache, false);
}

static bool is_idle(struct server *server)
{
    int64_t now_ms = (int64_t)uv_now(uv_default_loop());
    if (!jobs_are_idle(server->jobs))
        server->active_ms = now_ms;
    int64_t limit_ms = server->config->idle_seconds * 1000;
    return limit_ms > 0 && now_ms - server->active_ms >= limit_ms;
}

static void on_chores_due(uv_timer_t *timer)
{
    struct life *life = timer->data;
    jobs_trim(life->server.jobs);
    quota_enforce(&life->server.quota);
    if (!life->doing_chores) {
        life->doing_chores = true;
        offload(do_chores, on_chores_done, life);
    }
    if (is_idle(&life->server))
        server_stop(&life->server, "when idle");
    else if (!endpoint_is_reachable(life->endpoint))
        server_stop(&life->server, "as its socket is gone");
}

static void on_pulse_due(uv_timer_t *timer)
{
    connection_pulse_all(timer->data);
}

static void on_stopping(uv_timer_t *timer)
{
    struct life *life = timer->data;
    struct server *server = &life->server;
    int64_t waited_ms = clock_monotonic_ms() - life->stopped_ms;
    jobs_cancel(server->jobs, waited_ms >= GRACE_MS ? CANCEL_ALL : CANCEL_UNAWAITED);
    connection_drain_all(server, waited_ms >= GRACE_MS + LAST_WORDS_MS);
    if (server->connections || !jobs_are_idle(server->jobs))
        return;
    jobs_close(server->jobs);
    uv_close((uv_handle_t *)&life->timer, NULL);
    uv_close((uv_handle_t *)&life->pulse, NULL);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
        uv_close((uv_handle_t *)&life->signals[i], NULL);
}

void server_stop(struct server *server, const char *why)
{
    struct life *life = (struct life *)server;
    if (server->stopping) {
        life->stopped_ms = MIN(life->stopped_ms, clock_monotonic_ms());
        return;
    }
    log_line("stopping %s", why);
    server->stopping = true;
    life->stopped_ms = clock_monotonic_ms();
    endpoint_release(life->endpoint);
    if (server->remote)
        remote_give_up_at(server->remote, life->stopped_ms + GRACE_MS + FLUSH_MS);
    uv_close((uv_handle_t *)&life->listener, NULL);
    uv_timer_start(&life->timer, on_stopping, 0, STOPPING_INTERVAL_MS);
}

static void start_handles(struct life *life, uv_loop_t *loop)
{
    uv_pipe_init(loop, &life->listener, 0);
    life->listener.data = &life->server;
    uv_pipe_open(&life->listener, life->endpoint->fd);
    uv_listen((uv_stream_t *)&life->listener, SOMAXCONN, on_connection);

    uv_timer_init(loop, &life->timer);
    life->timer.data = life;
    uv_timer_start(&life->timer, on_chores_due, CHORES_INTERVAL_MS, CHORES_INTERVAL_MS);

    uv_timer_init(loop, &life->pulse);
    life->pulse.data = &life->server;
    uv_timer_start(&life->pulse, on_pulse_due, PULSE_INTERVAL_MS, PULSE_INTERVAL_MS);

    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        uv_signal_init(loop, &life->signals[i]);
        life->signals[i].data = &life->server;
        uv_signal_start(&life->signals[i], on_signal, stop_signals[i]);
    }
}

void server_run(const struct config *config, struct endpoint *endpoint, struct scratch *scratch)
{
    uv_loop_t *loop = must(uv_default_loop());
    struct life life = {.endpoint = endpoint, .installation = installation_look()};
    struct server *server = &life.server;
    start_handles(&life, loop);
    server->config = config;
    server->scratch = scratch;
    quota_init(&server->quota, config->workers);
    server->cache = cache_open(config->cache_folder, config->max_bytes);
    server->remote =
        remote_options_are_usable(&config->remote) ? remote_open(&config->remote) : NULL;
    server->contexts = contexts_new(config, server->cache, server->remote);
    server->memo = memo_new(server->cache);
    server->jobs = jobs_new(config, scratch);
    server->stats.started_ms = clock_monotonic_ms();
    server->active_ms = (int64_t)uv_now(loop);
    log_line("kilnd " KILN_VERSION " serves %s at %s", config->cache_folder, config->socket);
    offload(sweep, NULL, server->cache);

    uv_run(loop, UV_RUN_DEFAULT);

    offload_finish();
    remote_close(server->remote);
    jobs_free(server->jobs);
    memo_free(server->memo);
    contexts_free(server->contexts);
    toolchain_free_all();
    cache_close(server->cache);
    if (uv_loop_close(loop) != 0)
        abort();
}
