#include "daemon/jobs/process.h"

#include "client/base/file.h"
#include "client/base/memory.h"
#include "client/error.h"
#include "client/paths.h"

#include <string.h>
#include <unistd.h>
#include <uv.h>

enum {
    MAX_ARGUMENTS = 16
};

struct process {
    uv_process_t handle;
    uv_pipe_t pipe;
    int open_handles;
    struct wire_reader reader;
    const struct process_events *events;
    void *owner;
};

struct sending {
    uv_write_t request;
    char bytes[];
};

static void on_closed(uv_handle_t *handle)
{
    struct process *process = handle->data;
    if (--process->open_handles > 0)
        return;
    wire_reader_clear(&process->reader);
    free(process);
}

static void close_handles(struct process *process)
{
    uv_close((uv_handle_t *)&process->pipe, on_closed);
    uv_close((uv_handle_t *)&process->handle, on_closed);
}

static void on_exited(uv_process_t *handle, int64_t status, int signal)
{
    struct process *process = handle->data;
    close_handles(process);
    process->events->on_exit(process->owner, (int)status, signal);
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
        uv_read_stop(stream); /* Its exit follows, and says why. */
        return;
    }
    wire_reader_commit(&process->reader, (size_t)count);
    struct wire_frame answer;
    enum wire_progress progress =
        wire_reader_next(&process->reader, WIRE_MAX_REPLY_BYTES, &answer, NULL);
    if (progress == WIRE_INVALID)
        process_kill(process);
    if (progress == WIRE_FRAME) {
        process->events->on_answer(process->owner, &answer);
        wire_reader_clear(&process->reader);
    }
}

static void list_arguments(const char **arguments, const struct layout *layout, const char *program,
                           const char *folder)
{
    if (layout->loader) {
        *arguments++ = layout->loader;
        *arguments++ = "--library-path";
        *arguments++ = layout->library_folder;
    }
    *arguments++ = program;
    *arguments++ = folder;
    *arguments++ = layout->compiler;
    for (size_t i = 0; i < json_array_size(layout->libraries); i++)
        *arguments++ = json_string_value(json_array_get(layout->libraries, i));
}

struct process *process_start(const struct layout *layout, const char *folder,
                              const struct process_events *events, void *owner,
                              struct kiln_error *error)
{
    struct process *process = must_alloc(sizeof *process);
    *process = (struct process){.open_handles = 2, .events = events, .owner = owner};
    uv_pipe_init(uv_default_loop(), &process->pipe, 0);
    process->pipe.data = process;
    process->handle.data = process;

    AUTO_FREE char *program = must(paths_installed("libexec/kiln/kiln-worker"));
    const char *arguments[MAX_ARGUMENTS] = {0};
    list_arguments(arguments, layout, program, folder);
    /* Many variables change a compiler's output, and comgr's own cache hides what it reads. */
    const char *environment[] = {"AMD_COMGR_CACHE=0", NULL};
    uv_stdio_container_t stdio[] = {
        {UV_CREATE_PIPE | UV_READABLE_PIPE | UV_WRITABLE_PIPE, {(uv_stream_t *)&process->pipe}},
        {.flags = UV_IGNORE},
        {UV_INHERIT_FD, .data.fd = STDERR_FILENO},
    };
    uv_process_options_t options = {
        .exit_cb = on_exited,
        .file = arguments[0],
        .args = (char **)arguments,
        .env = (char **)environment,
        .flags = UV_PROCESS_DETACHED, /* A terminal's Ctrl-C is for the daemon to act on. */
        .stdio_count = COUNT_OF(stdio),
        .stdio = stdio,
    };
    int status = uv_spawn(uv_default_loop(), &process->handle, &options);
    if (status == 0) {
        uv_read_start((uv_stream_t *)&process->pipe, on_space_wanted, on_read);
        return process;
    }
    error_set(error, status == UV_ENOMEM ? KILN_OUT_OF_MEMORY : KILN_IO_ERROR, "cannot run %s: %s",
              arguments[0], uv_strerror(status));
    close_handles(process);
    return NULL;
}

/* A write fails only when the worker has died, which its exit reports. */
static void on_sent(uv_write_t *request, int status)
{
    (void)status;
    free(request);
}

void process_send(struct process *process, const json_t *order)
{
    AUTO_FREE char *json = must(json_dumps(order, JSON_COMPACT));
    struct wire_frame frame = {.type = WIRE_COMMAND, .json = json, .json_size = strlen(json)};
    struct sending *sending = must(malloc(sizeof *sending + wire_size(&frame)));
    wire_encode(&frame, sending->bytes);
    uv_buf_t bytes = {sending->bytes, wire_size(&frame)};
    if (uv_write(&sending->request, (uv_stream_t *)&process->pipe, &bytes, 1, on_sent) != 0)
        free(sending);
}

void process_kill(struct process *process)
{
    uv_process_kill(&process->handle, SIGKILL);
}

int64_t process_resident_bytes(const struct process *process)
{
    AUTO_FREE char *path = must_format("/proc/%d/statm", process->handle.pid);
    AUTO_FREE char *pages = file_read(path, 256, NULL, NULL);
    return pages ? strtoll(pages + strcspn(pages, " "), NULL, 10) * sysconf(_SC_PAGESIZE) : 0;
}
