#include "daemon/server/server.h"

#include "cache/collect.h"
#include "client/base/clock.h"
#include "client/base/log.h"
#include "client/base/paths.h"
#include "daemon/jobs/scheduler.h"
#include "daemon/request/memo.h"
#include "daemon/runtime/offload.h"
#include "daemon/server/connection.h"

#include <sys/socket.h>

enum {
    CHORES_INTERVAL_MS = 1000,
    PULSE_INTERVAL_MS = 1000,
    STOPPING_INTERVAL_MS = 2,
    GRACE_MS = 10000,     /* How long compiles in flight get to finish. */
    HANDOVER_MS = 600000, /* How much longer they get when the daemon leaves for a newer one. */
    LAST_READS_MS = 1000, /* How long clients then get to read their answers. */
    FLUSH_MS = 5000,      /* How long uploads then get to reach the remote. */
};

static const int stop_signals[] = {SIGTERM, SIGINT, SIGHUP};

struct server {
    struct daemon daemon;
    struct scheduler scheduler;
    struct connections connections;
    struct endpoint *endpoint;
    uv_pipe_t listener;
    uv_timer_t timer; /* It times the chores, and later the stop. */
    uv_timer_t pulse;
    uv_signal_t signals[COUNT_OF(stop_signals)];
    int64_t grace_begins_ms;

    bool is_doing_chores;
    struct stamp programs[2]; /* Those of kilnd and its worker, when the daemon started. */
    bool were_replaced;       /* The chores set this, off the event loop. */
};

static void stop(struct daemon *daemon, const char *why);

static void on_connection(uv_stream_t *listener, int status)
{
    if (status == 0)
        connections_accept(listener->data, listener);
    else
        log_line("cannot accept a connection: %s", uv_strerror(status));
}

static void on_signal(uv_signal_t *handle, int number)
{
    (void)number;
    stop(handle->data, "on a signal");
}

static void stamp_programs(struct stamp stamps[2])
{
    static const char *const programs[] = {"bin/kilnd", "libexec/kiln/kiln-worker"};
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        AUTO_FREE char *path = must(paths_installed(programs[i]));
        stamps[i] = stamp_of_path(path);
        stamps[i].changed_ns = 0; /* Package managers make hard links, which changes only this. */
    }
}

static void do_chores(void *data)
{
    struct server *server = data;
    struct stamp now[2];
    stamp_programs(now);
    server->were_replaced = memcmp(now, server->programs, sizeof now) != 0;
    cache_flush(server->daemon.cache);
}

/* After an upgrade the next client starts the new daemon, and this one finishes its compiles. */
static void on_chores_done(void *data)
{
    struct server *server = data;
    struct daemon *daemon = &server->daemon;
    server->is_doing_chores = false;
    if (!server->were_replaced || daemon->is_outdated)
        return;
    daemon->is_outdated = true;
    log_line("Kiln has been upgraded or removed");
    if (!daemon->config->background || daemon->is_stopping)
        return;
    stop(daemon, "for the new one");
    server->grace_begins_ms += HANDOVER_MS;
}

/* Removes the files that a daemon which was killed has left behind. */
static void sweep(void *cache)
{
    scratch_sweep();
    collect_orphans(cache, false);
}

static bool has_been_idle(struct server *server)
{
    int64_t now_ms = (int64_t)uv_now(uv_default_loop());
    if (!scheduler_is_idle(&server->scheduler))
        server->connections.active_ms = now_ms;
    int64_t limit_ms = server->daemon.config->idle_seconds * 1000;
    return limit_ms > 0 && now_ms - server->connections.active_ms >= limit_ms;
}

static void on_chores_due(uv_timer_t *timer)
{
    struct server *server = timer->data;
    worker_pool_trim(&server->scheduler.pool);
    connections_enforce_limits(&server->connections);
    if (!server->is_doing_chores) {
        server->is_doing_chores = true;
        offload(do_chores, on_chores_done, server);
    }
    if (has_been_idle(server))
        stop(&server->daemon, "when idle");
    else if (!endpoint_is_reachable(server->endpoint))
        stop(&server->daemon, "as its socket is gone");
}

static void on_pulse_due(uv_timer_t *timer)
{
    connections_pulse(timer->data);
}

static void on_stopping(uv_timer_t *timer)
{
    struct server *server = timer->data;
    struct scheduler *scheduler = &server->scheduler;
    int64_t waited_ms = clock_monotonic_ms() - server->grace_begins_ms;
    scheduler_cancel(scheduler, waited_ms >= GRACE_MS ? CANCEL_ALL : CANCEL_UNAWAITED);
    connections_drain(&server->connections, waited_ms >= GRACE_MS + LAST_READS_MS);
    if (server->connections.list || !scheduler_is_idle(scheduler))
        return;
    scheduler_close(scheduler);
    uv_close((uv_handle_t *)&server->timer, NULL);
    uv_close((uv_handle_t *)&server->pulse, NULL);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
        uv_close((uv_handle_t *)&server->signals[i], NULL);
}

static void stop(struct daemon *daemon, const char *why)
{
    struct server *server = (struct server *)daemon;
    if (daemon->is_stopping) { /* A second request to stop cuts a handover short. */
        server->grace_begins_ms = MIN(server->grace_begins_ms, clock_monotonic_ms());
        return;
    }
    log_line("stopping %s", why);
    daemon->is_stopping = true;
    server->grace_begins_ms = clock_monotonic_ms();
    endpoint_release(server->endpoint);
    if (daemon->remote)
        remote_give_up_at(daemon->remote, server->grace_begins_ms + GRACE_MS + FLUSH_MS);
    uv_close((uv_handle_t *)&server->listener, NULL);
    uv_timer_start(&server->timer, on_stopping, 0, STOPPING_INTERVAL_MS);
}

static void start_handles(struct server *server, uv_loop_t *loop)
{
    uv_pipe_init(loop, &server->listener, 0);
    server->listener.data = &server->connections;
    uv_pipe_open(&server->listener, server->endpoint->fd);
    uv_listen((uv_stream_t *)&server->listener, SOMAXCONN, on_connection);

    uv_timer_init(loop, &server->timer);
    server->timer.data = server;
    uv_timer_start(&server->timer, on_chores_due, CHORES_INTERVAL_MS, CHORES_INTERVAL_MS);
    uv_timer_init(loop, &server->pulse);
    server->pulse.data = &server->connections;
    uv_timer_start(&server->pulse, on_pulse_due, PULSE_INTERVAL_MS, PULSE_INTERVAL_MS);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        uv_signal_init(loop, &server->signals[i]);
        server->signals[i].data = &server->daemon;
        uv_signal_start(&server->signals[i], on_signal, stop_signals[i]);
    }
}

void server_run(const struct config *config, struct endpoint *endpoint, struct scratch *scratch)
{
    uv_loop_t *loop = must(uv_default_loop());
    struct server server = {.daemon = {config, .scheduler = &server.scheduler, .stop = stop},
                            .endpoint = endpoint};
    struct daemon *daemon = &server.daemon;
    stamp_programs(server.programs);
    start_handles(&server, loop);
    daemon->cache = cache_open(config->cache_folder, config->max_bytes);
    daemon->remote =
        remote_options_are_usable(&config->remote) ? remote_open(&config->remote) : NULL;
    daemon->memo = memo_new(daemon->cache);
    scheduler_init(&server.scheduler, config, scratch);
    daemon->stats.started_ms = clock_monotonic_ms();
    connections_init(&server.connections, daemon);
    log_line("kilnd " KILN_VERSION " serves %s at %s", config->cache_folder, config->socket);
    offload(sweep, NULL, daemon->cache);

    uv_run(loop, UV_RUN_DEFAULT);

    offload_finish();
    remote_close(daemon->remote);
    memo_free(daemon->memo);
    contexts_clear(&server.connections.contexts);
    toolchain_free_all();
    cache_close(daemon->cache);
    if (uv_loop_close(loop) != 0)
        abort();
}
