#include "daemon/jobs/worker.h"

#include "client/base/paths.h"
#include "client/protocol/wire.h"
#include "daemon/runtime/offload.h"

#include <utlist.h>

enum {
    MAX_REQUESTS = 200, /* Compilers leak memory, so a process is replaced after this many. */
    MAX_RESENDS = 3,
    MAX_IDLE_MS = 60000,
    STATUS_LOADER_FAILED = 127
};

enum worker_state {
    WORKER_IDLE,
    WORKER_BUSY,
    WORKER_INTERRUPTED, /* Its process has been killed, and the result waits for the exit. */
    WORKER_RETIRED,     /* The worker is freed when its process has exited. */
};

/* One run of kiln-worker. It is freed once both of its handles are closed. */
struct process {
    uv_process_t handle;
    uv_pipe_t pipe;
    int open_handles;
    struct wire_reader reader;
    struct worker *worker;
};

struct worker {
    struct toolchain *toolchain;
    char *folder;
    struct process *process; /* NULL between one process and the next. */
    enum worker_state state;
    int requests;
    bool is_tainted;            /* The process is unfit for another job. */
    int64_t returned_ms;        /* When the worker last came back to its pool. */
    struct worker *prev, *next; /* Among the pool's idle workers. */

    /* These belong to the request in hand. */
    char *message;
    void (*on_result)(void *data, const struct worker_result *result);
    void *data;
    int64_t sent_ms;
    int resends;
    struct worker_result result;
};

void worker_result_clear(struct worker_result *result)
{
    codec_clear(&worker_answer_codec, &result->answer);
    free(result->output.data);
    result->output = (struct blob){0};
}

struct worker_message worker_message_of(const struct worker_request *request)
{
    json_auto_t *json = codec_write(&worker_request_codec, request);
    /* LLVM keeps an -mllvm option in force for later compiles, unless it runs as a program. */
    bool taints = strings_contain(&request->options, "-mllvm") && request->environment.count == 0;
    return (struct worker_message){must(json_dumps(json, JSON_COMPACT)), taints};
}

static void end_request(struct worker *worker, enum worker_end end)
{
    worker->result.end = end;
    worker->result.elapsed_ms = clock_monotonic_ms() - worker->sent_ms;
    worker->state = WORKER_IDLE;
    free(worker->message);
    worker->on_result(worker->data, &worker->result);
}

/* The answer shares values with the JSON, so that is released before another thread gets them. */
static bool read_answer(const struct wire_frame *frame, struct worker_answer *answer)
{
    json_auto_t *json = json_loadb(frame->json, frame->json_size, 0, NULL);
    return json && codec_read(&worker_answer_codec, json, answer, NULL);
}

static void take_answer(struct worker *worker, const struct wire_frame *frame)
{
    struct worker_result *result = &worker->result;
    const struct reason *refusal = &result->answer.refusal;
    if (!read_answer(frame, &result->answer))
        error_set(&result->error, KILN_IO_ERROR, "the worker's answer cannot be read");
    else if (refusal->class != KILN_CLASS_NONE)
        error_set(&result->error, refusal->class, "%s", refusal->message);

    if (result->error.kind != KILN_CLASS_NONE) {
        worker->is_tainted = worker->is_tainted || result->error.kind != KILN_UNKNOWN_ARCH;
        end_request(worker, WORKER_FAULT);
        return;
    }
    result->output =
        (struct blob){must_copy_bytes(frame->data, frame->data_size), frame->data_size};
    end_request(worker, WORKER_ANSWERED);
}

static void on_space_wanted(uv_handle_t *handle, size_t suggested, uv_buf_t *space)
{
    (void)suggested;
    space->base = must(wire_reader_space(&((struct process *)handle->data)->reader, &space->len));
}

static void on_read(uv_stream_t *stream, ssize_t count, const uv_buf_t *space)
{
    (void)space;
    struct process *process = stream->data;
    if (count < 0) {
        uv_read_stop(stream); /* The exit of the process follows, and says why. */
        return;
    }
    wire_reader_commit(&process->reader, (size_t)count);
    struct wire_frame frame;
    enum wire_progress progress =
        wire_reader_next(&process->reader, WIRE_MAX_REPLY_BYTES, &frame, NULL);
    if (progress == WIRE_INVALID)
        uv_process_kill(&process->handle, SIGKILL);
    if (progress != WIRE_FRAME)
        return;
    if (process->worker->state == WORKER_BUSY)
        take_answer(process->worker, &frame);
    wire_reader_clear(&process->reader);
}

static void on_closed(uv_handle_t *handle)
{
    struct process *process = handle->data;
    if (--process->open_handles > 0)
        return;
    wire_reader_clear(&process->reader);
    free(process);
}

static void close_process(struct worker *worker)
{
    uv_close((uv_handle_t *)&worker->process->pipe, on_closed);
    uv_close((uv_handle_t *)&worker->process->handle, on_closed);
    worker->process = NULL;
}

static struct strings list_arguments(const struct worker *worker)
{
    const struct layout *layout = &worker->toolchain->layout;
    AUTO_FREE char *program = must(paths_installed("libexec/kiln/kiln-worker"));
    struct strings arguments = {0};
    if (layout->loader)
        STRINGS_ADD(&arguments, layout->loader, "--library-path", layout->library_folder);
    STRINGS_ADD(&arguments, program, worker->folder, layout->compiler);
    strings_add_all(&arguments, &layout->libraries);
    return arguments;
}

static void on_process_exit(uv_process_t *handle, int64_t status, int signal);

static bool start_process(struct worker *worker, struct kiln_error *error)
{
    struct process *process = worker->process = must_alloc(sizeof *process);
    *process = (struct process){.open_handles = 2, .worker = worker};
    uv_pipe_init(uv_default_loop(), &process->pipe, 0);
    process->pipe.data = process->handle.data = process;

    AUTO_STRINGS arguments = list_arguments(worker);
    /* Many variables change a compiler's output, and comgr's own cache would hide what it reads. */
    const char *environment[] = {"AMD_COMGR_CACHE=0", NULL};
    uv_stdio_container_t stdio[] = {
        {UV_CREATE_PIPE | UV_READABLE_PIPE | UV_WRITABLE_PIPE, {(uv_stream_t *)&process->pipe}},
        {.flags = UV_IGNORE},
        {UV_INHERIT_FD, .data.fd = STDERR_FILENO},
    };
    uv_process_options_t options = {
        .exit_cb = on_process_exit,
        .file = arguments.items[0],
        .args = arguments.items,
        .env = (char **)environment,
        .flags = UV_PROCESS_DETACHED, /* Ctrl-C in a terminal is for the daemon to act on. */
        .stdio_count = COUNT_OF(stdio),
        .stdio = stdio,
    };
    int status = uv_spawn(uv_default_loop(), &process->handle, &options);
    if (status == 0) {
        uv_read_start((uv_stream_t *)&process->pipe, on_space_wanted, on_read);
        return true;
    }
    close_process(worker);
    return error_set(error, status == UV_ENOMEM ? KILN_OUT_OF_MEMORY : KILN_IO_ERROR,
                     "cannot run %s: %s", options.file, uv_strerror(status));
}

/* A write fails only when the process has died, which its exit reports. */
static void on_sent(uv_write_t *write, int status)
{
    (void)status;
    free(write);
}

static void send_message(struct worker *worker)
{
    worker->sent_ms = clock_monotonic_ms();
    if (!worker->process && !start_process(worker, &worker->result.error)) {
        end_request(worker, WORKER_FAULT);
        return;
    }
    struct wire_frame frame = {WIRE_COMMAND, .json = worker->message};
    frame.json_size = strlen(frame.json);
    uv_write_t *write = must(malloc(sizeof *write + wire_size(&frame)));
    uv_buf_t bytes = {(char *)(write + 1), wire_size(&frame)};
    wire_encode(&frame, bytes.base);
    if (uv_write(write, (uv_stream_t *)&worker->process->pipe, &bytes, 1, on_sent) != 0)
        free(write);
}

/* No compiler sends itself these signals, so they say nothing about the source. */
static bool came_from_outside(int signal)
{
    return signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP ||
           signal == SIGXCPU;
}

static enum worker_end explain_exit(int status, int signal, struct kiln_error *error)
{
    if (came_from_outside(signal))
        error_set(error, KILN_OUT_OF_MEMORY,
                  "the compiler was killed again and again, as happens when memory runs out");
    else if (status == STATUS_LOADER_FAILED)
        error_set(error, KILN_NO_TOOLCHAIN, "the compiler did not start; see kilnd.log");
    else if (status == WORKER_STATUS_FILE_TOO_LARGE)
        error_set(error, KILN_TOO_LARGE, "the compiler's output has passed %d MiB",
                  WORKER_MAX_FILE_BYTES >> 20);
    else if (signal == SIGXFSZ || signal == SIGBUS)
        error_set(error, KILN_IO_ERROR, "the compiler could not use a file; is the disk full?");
    else if (signal != 0)
        error_set(error, KILN_COMPILER_CRASH, "the compiler died of SIG%s", sigabbrev_np(signal));
    else
        error_set(error, KILN_COMPILER_CRASH, "the compiler quit with status %d", status);
    return error->kind == KILN_COMPILER_CRASH ? WORKER_CRASHED : WORKER_FAULT;
}

static void remove_folder(void *folder)
{
    file_remove_tree(folder);
}

static void destroy(struct worker *worker)
{
    offload(remove_folder, free, worker->folder);
    free(worker);
}

static void on_process_exit(uv_process_t *handle, int64_t status, int signal)
{
    struct worker *worker = ((struct process *)handle->data)->worker;
    close_process(worker);
    switch (worker->state) {
    case WORKER_IDLE:
        break;
    case WORKER_RETIRED:
        destroy(worker);
        break;
    case WORKER_INTERRUPTED:
        end_request(worker, worker->result.end);
        break;
    case WORKER_BUSY:
        if (came_from_outside(signal) && worker->resends++ < MAX_RESENDS) {
            send_message(worker);
            break;
        }
        worker->is_tainted = true; /* The compiler has left its temporary files behind. */
        end_request(worker, explain_exit((int)status, signal, &worker->result.error));
    }
}

const char *worker_folder(const struct worker *worker)
{
    return worker->folder;
}

void worker_run(struct worker *worker, struct worker_message message,
                void (*on_result)(void *data, const struct worker_result *result), void *data)
{
    assert(worker->state == WORKER_IDLE);
    worker->state = WORKER_BUSY;
    worker->is_tainted = worker->is_tainted || message.taints_worker;
    worker->requests++;
    worker->message = message.json;
    worker->on_result = on_result;
    worker->data = data;
    worker->resends = 0;
    worker->result = (struct worker_result){0};
    send_message(worker);
}

void worker_interrupt(struct worker *worker, enum worker_end end, const struct kiln_error *why)
{
    if (worker->state != WORKER_BUSY)
        return;
    worker->state = WORKER_INTERRUPTED;
    worker->result = (struct worker_result){.end = end, .error = *why};
    worker->is_tainted = true;
    /* The process leads a group, which holds any programs that it has started. */
    uv_kill(-worker->process->handle.pid, SIGKILL);
}

/* Counts the pages of a process, and of the programs that it has started. */
static int64_t count_resident_pages(long pid)
{
    enum { MAX_FILE_BYTES = 4096 };
    AUTO_FREE char *path = must_format("/proc/%ld/statm", pid);
    AUTO_FREE char *sizes = file_read(path, MAX_FILE_BYTES, NULL, NULL);
    int64_t pages = sizes ? strtoll(sizes + strcspn(sizes, " "), NULL, 10) : 0;

    AUTO_FREE char *list_path = must_format("/proc/%ld/task/%ld/children", pid, pid);
    AUTO_FREE char *children = file_read(list_path, MAX_FILE_BYTES, NULL, NULL);
    long child = 0;
    for (char *rest = children; rest && (child = strtol(rest, &rest, 10)) > 0;)
        pages += count_resident_pages(child);
    return pages;
}

int64_t worker_resident_bytes(const struct worker *worker)
{
    if (worker->state != WORKER_BUSY)
        return 0;
    return count_resident_pages(worker->process->handle.pid) * sysconf(_SC_PAGESIZE);
}

/* ---- The pool ---- */

static bool is_reusable(const struct worker *worker)
{
    return worker->process && !worker->is_tainted && worker->requests < MAX_REQUESTS;
}

/* Ends the process of one of the pool's idle workers, removes its folder and frees it. */
static void retire(struct worker_pool *pool, struct worker *worker)
{
    assert(worker->state == WORKER_IDLE);
    DL_DELETE(pool->idle, worker);
    pool->count--;
    worker->state = WORKER_RETIRED;
    if (worker->process)
        uv_process_kill(&worker->process->handle, SIGKILL);
    else
        destroy(worker);
}

static void retire_oldest(struct worker_pool *pool)
{
    retire(pool, pool->idle->prev);
}

struct worker *worker_pool_take(struct worker_pool *pool, struct toolchain *toolchain)
{
    const char *scratch = scratch_choose(pool->scratch);
    struct worker *worker = NULL;
    struct worker *next = NULL;
    DL_FOREACH_SAFE (pool->idle, worker, next) {
        if (!is_reusable(worker) || !text_starts_with(worker->folder, scratch)) {
            retire(pool, worker);
        } else if (worker->toolchain == toolchain) {
            DL_DELETE(pool->idle, worker);
            return worker;
        }
    }
    if (pool->idle && pool->count == pool->size)
        retire_oldest(pool);

    pool->count++;
    worker = must_alloc(sizeof *worker);
    worker->toolchain = toolchain;
    worker->folder = must_format("%s/%zu", scratch, ++pool->last_number);
    start_process(worker, NULL); /* If this fails, the first request tries again and says why. */
    return worker;
}

void worker_pool_return(struct worker_pool *pool, struct worker *worker)
{
    worker->returned_ms = clock_monotonic_ms();
    DL_PREPEND(pool->idle, worker);
    if (!is_reusable(worker))
        retire(pool, worker);
}

void worker_pool_trim(struct worker_pool *pool)
{
    int64_t now_ms = clock_monotonic_ms();
    while (pool->idle && pool->idle->next && now_ms - pool->idle->prev->returned_ms > MAX_IDLE_MS)
        retire_oldest(pool);
}

void worker_pool_empty(struct worker_pool *pool)
{
    while (pool->idle)
        retire_oldest(pool);
}
