#include "daemon/server/server.h"

#include "cache/store/ownership.h"
#include "client/base/paths.h"
#include "daemon/jobs/scheduler.h"
#include "daemon/request/memo.h"
#include "daemon/runtime/offload.h"
#include "daemon/server/connection.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>

enum {
    MAX_LOG_BYTES = 1 << 20,
    TICK_INTERVAL_MS = 1000,
    STOPPING_INTERVAL_MS = 2,
    GRACE_MS = 10000,     /* How long compiles in flight get to finish. */
    HANDOVER_MS = 600000, /* How much longer they get when the daemon leaves for another. */
    LAST_READS_MS = 1000, /* How long clients then get to read their answers. */
    FLUSH_MS = 5000,      /* How long uploads then get to reach the remote. */
};

/* ---- The endpoint ---- */

/* The listening socket, and the lock file that gives its path to one daemon at a time. The kernel
 * releases the lock of a daemon that dies. */
struct endpoint {
    const char *path;
    bool is_from_systemd; /* Then systemd owns the path, and keeps the daemon single. */
    char *lock_path;
    int lock_fd;
    int fd; /* The listening socket. The listener closes it. */
    ino_t inode;
};

static bool has_name(int fd, const char *path)
{
    struct stat opened;
    struct stat named;
    return fstat(fd, &opened) == 0 && stat(path, &named) == 0 && opened.st_ino == named.st_ino;
}

/* A daemon removes the lock file as it leaves, and a lock on a removed file keeps nobody out. So
 * the lock counts only if the file still has its name afterwards. */
static bool take_lock(struct endpoint *endpoint, struct kiln_error *error)
{
    for (;;) {
        int fd = open(endpoint->lock_path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
        if (fd < 0)
            return error_from_errno(error, "cannot open %s", endpoint->lock_path);
        bool locked = flock(fd, LOCK_EX | LOCK_NB) == 0;
        if (locked && has_name(fd, endpoint->lock_path)) {
            endpoint->lock_fd = fd;
            return true;
        }
        if (!locked && errno == EWOULDBLOCK)
            error_set(error, KILN_BUSY, "a daemon already serves %s; 'kiln stop' ends it",
                      endpoint->path);
        else if (!locked)
            error_from_errno(error, "cannot lock %s", endpoint->lock_path);
        close(fd);
        if (!locked)
            return false;
    }
}

static bool start_listening(struct endpoint *endpoint, struct kiln_error *error)
{
    struct stat status;
    if (lstat(endpoint->path, &status) == 0 && !S_ISSOCK(status.st_mode))
        return error_set(error, KILN_IO_ERROR, "%s exists, and is no socket", endpoint->path);
    unlink(endpoint->path);

    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", endpoint->path);
    endpoint->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (endpoint->fd < 0 || bind(endpoint->fd, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(endpoint->fd, SOMAXCONN) != 0 || lstat(endpoint->path, &status) != 0)
        return error_from_errno(error, "cannot listen at %s", endpoint->path);
    endpoint->inode = status.st_ino;
    return true;
}

/* Takes the socket that systemd has passed, if it has. It is descriptor 3, and LISTEN_PID says
 * which process it is meant for. */
static bool take_from_systemd(struct endpoint *endpoint, const char *path)
{
    AUTO_FREE char *own_pid = must_format("%d", getpid());
    *endpoint = (struct endpoint){.path = path, .is_from_systemd = true, .fd = STDERR_FILENO + 1};
    return text_equals(getenv("LISTEN_PID"), own_pid) && text_equals(getenv("LISTEN_FDS"), "1") &&
           fcntl(endpoint->fd, F_SETFD, FD_CLOEXEC) == 0;
}

/* Whether the path still leads to this socket. Someone may have cleaned its folder. */
static bool endpoint_is_reachable(const struct endpoint *endpoint)
{
    struct stat status;
    return endpoint->is_from_systemd ||
           (lstat(endpoint->path, &status) == 0 && status.st_ino == endpoint->inode);
}

/* Removes the socket's path and the lock, so that the next client starts another daemon. */
static void endpoint_release(struct endpoint *endpoint)
{
    if (endpoint->is_from_systemd)
        return;
    if (endpoint_is_reachable(endpoint))
        unlink(endpoint->path);
    if (has_name(endpoint->lock_fd, endpoint->lock_path))
        unlink(endpoint->lock_path);
    if (endpoint->lock_fd >= 0)
        close(endpoint->lock_fd);
    free(endpoint->lock_path);
    endpoint->lock_path = NULL;
    endpoint->lock_fd = -1;
}

/* Fails with `busy` if another daemon has the path, which must outlive the endpoint. */
static bool endpoint_claim(struct endpoint *endpoint, const char *path, struct kiln_error *error)
{
    if (take_from_systemd(endpoint, path))
        return true;
    *endpoint = (struct endpoint){
        .path = path, .lock_path = must_format("%s.lock", path), .lock_fd = -1, .fd = -1};
    AUTO_FREE char *folder = must(path_parent(path));
    if (file_make_folder(folder, error) && take_lock(endpoint, error) &&
        start_listening(endpoint, error))
        return true;
    endpoint_release(endpoint);
    return false;
}

/* ---- Serving and stopping ---- */

static const int stop_signals[] = {SIGTERM, SIGINT, SIGHUP};

struct server {
    struct daemon daemon;
    struct scheduler scheduler;
    struct connections connections;
    struct endpoint endpoint;
    struct scratch scratch;
    uv_pipe_t listener;
    uv_timer_t tick; /* This times the pulses and the chores. */
    uv_timer_t stopping;
    uv_signal_t signals[COUNT_OF(stop_signals)];
    int64_t grace_begins_ms;

    bool is_doing_chores;
    struct stamp programs[2]; /* The stamps that kilnd and its worker had at the start. */

    /* The chores set these, off the event loop. */
    bool were_replaced;
    bool is_cache_exposed;
};

static void stop(struct daemon *daemon, enum stop_kind kind, const char *why);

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
    stop(handle->data, STOP_SOON, "on a signal");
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
    server->is_cache_exposed = !ownership_check(server->daemon.config->cache_folder, NULL);
    cache_flush(server->daemon.cache);
}

/* After an upgrade the next client starts the new daemon, and this one finishes its compiles. */
static void on_chores_done(void *data)
{
    struct server *server = data;
    struct daemon *daemon = &server->daemon;
    server->is_doing_chores = false;
    if (server->is_cache_exposed)
        stop(daemon, STOP_SOON, "as other users can write the cache");
    if (!server->were_replaced || daemon->is_outdated)
        return;
    daemon->is_outdated = true;
    log_line("Kiln has been upgraded or removed");
    if (daemon->config->background)
        stop(daemon, STOP_FOR_SUCCESSOR, "for the new one");
}

/* Copies any blocks out of the cache folder, and removes what a daemon that was killed has left. */
static void tidy_up(void *data)
{
    const struct daemon *daemon = data;
    const struct block_files *files = &daemon->config->block_files;
    struct block_state *blocks = block_state_new(files->own, files->in_cache, NULL);
    AUTO_BLOCK_LIST *list = block_state_read(blocks, NULL);
    block_state_free(blocks);
    scratch_sweep();
    collect_orphans(daemon->cache, false);
}

static bool has_been_idle(struct server *server)
{
    int64_t now_ms = (int64_t)uv_now(uv_default_loop());
    if (!scheduler_is_idle(&server->scheduler) || block_state_has_unsaved())
        server->connections.active_ms = now_ms;
    int64_t limit_ms = server->daemon.config->idle_seconds * 1000;
    return limit_ms > 0 && now_ms - server->connections.active_ms >= limit_ms;
}

static void on_tick(uv_timer_t *timer)
{
    struct server *server = timer->data;
    connections_close_abandoned(&server->connections);
    connections_pulse(&server->connections);
    if (server->daemon.is_stopping)
        return;
    worker_pool_trim(&server->scheduler.pool);
    connections_enforce_limits(&server->connections);
    if (!server->is_doing_chores) {
        server->is_doing_chores = true;
        offload(do_chores, on_chores_done, server);
    }
    if (has_been_idle(server))
        stop(&server->daemon, STOP_SOON, "when idle");
    else if (!endpoint_is_reachable(&server->endpoint))
        stop(&server->daemon, STOP_SOON, "as its socket is gone");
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
    uv_close((uv_handle_t *)&server->tick, NULL);
    uv_close((uv_handle_t *)&server->stopping, NULL);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
        uv_close((uv_handle_t *)&server->signals[i], NULL);
}

static void stop(struct daemon *daemon, enum stop_kind kind, const char *why)
{
    struct server *server = (struct server *)daemon;
    int64_t grace_begins_ms = clock_monotonic_ms() + (kind == STOP_FOR_SUCCESSOR ? HANDOVER_MS : 0);
    if (daemon->is_stopping) {
        /* A second request to stop cuts a handover short. */
        server->grace_begins_ms = MIN(server->grace_begins_ms, grace_begins_ms);
        return;
    }
    log_line("stopping %s", why);
    daemon->is_stopping = true;
    server->grace_begins_ms = grace_begins_ms;
    endpoint_release(&server->endpoint);
    if (daemon->remote)
        remote_give_up_at(daemon->remote, server->grace_begins_ms + GRACE_MS + FLUSH_MS);
    uv_close((uv_handle_t *)&server->listener, NULL);
    uv_timer_start(&server->stopping, on_stopping, 0, STOPPING_INTERVAL_MS);
}

static void start_handles(struct server *server, uv_loop_t *loop)
{
    uv_pipe_init(loop, &server->listener, 0);
    server->listener.data = &server->connections;
    uv_pipe_open(&server->listener, server->endpoint.fd);
    uv_listen((uv_stream_t *)&server->listener, SOMAXCONN, on_connection);

    uv_timer_init(loop, &server->tick);
    uv_timer_init(loop, &server->stopping);
    server->tick.data = server->stopping.data = server;
    uv_timer_start(&server->tick, on_tick, TICK_INTERVAL_MS, TICK_INTERVAL_MS);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        uv_signal_init(loop, &server->signals[i]);
        server->signals[i].data = &server->daemon;
        uv_signal_start(&server->signals[i], on_signal, stop_signals[i]);
    }
}

static void serve(struct server *server)
{
    uv_loop_t *loop = must(uv_default_loop());
    struct daemon *daemon = &server->daemon;
    const struct config *config = daemon->config;
    stamp_programs(server->programs);
    start_handles(server, loop);
    daemon->cache = cache_open(config->cache_folder, config->max_bytes);
    daemon->remote =
        remote_options_are_usable(&config->remote) ? remote_open(&config->remote) : NULL;
    daemon->memo = memo_new(daemon->cache);
    scheduler_init(&server->scheduler, config, &server->scratch);
    daemon->stats.started_ms = clock_monotonic_ms();
    connections_init(&server->connections, daemon);
    log_line("kilnd " KILN_VERSION " serves %s at %s", config->cache_folder, config->socket);
    offload(tidy_up, NULL, daemon);

    uv_run(loop, UV_RUN_DEFAULT);

    offload_finish();
    remote_close(daemon->remote);
    memo_free(daemon->memo);
    contexts_clear(&server->connections.contexts);
    toolchain_free_all();
    cache_close(daemon->cache);
    if (uv_loop_close(loop) != 0)
        abort();
}

/* Sends standard error to the log. That closes the pipe which stood there, and so tells the client
 * that the daemon is listening. */
static void log_to_file(const char *folder)
{
    AUTO_FREE char *path = must_format("%s/kilnd.log", folder);
    int flags = O_WRONLY | O_CREAT | O_APPEND;
    if (stamp_of_path(path).size > MAX_LOG_BYTES)
        flags |= O_TRUNC;
    int fd = file_make_folder(folder, NULL) ? open(path, flags, 0600) : -1;
    dup2(fd >= 0 ? fd : STDOUT_FILENO, STDERR_FILENO);
    if (fd >= 0)
        close(fd);
}

bool server_run(const struct config *config, struct kiln_error *error)
{
    struct server server = {.daemon = {config, .scheduler = &server.scheduler, .stop = stop}};
    ownership_claim(config->cache_folder);
    if (!ownership_check(config->cache_folder, error))
        return false;
    if (!endpoint_claim(&server.endpoint, config->socket, error))
        return config->background && error->kind == KILN_BUSY;
    if (!scratch_open(&server.scratch, error)) {
        endpoint_release(&server.endpoint);
        return false;
    }
    if (config->background)
        log_to_file(config->cache_folder);
    serve(&server);
    scratch_close(&server.scratch);
    return true;
}
