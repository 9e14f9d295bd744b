#include "daemon/jobs/worker.h"

#include "client/base/clock.h"
#include "client/base/fields.h"
#include "client/base/file.h"
#include "client/base/memory.h"
#include "client/error.h"
#include "daemon/jobs/process.h"
#include "daemon/offload.h"
#include "daemon/worker/order.h"

#include <string.h>

enum {
    MAX_ORDERS = 200, /* Compilers leak. */
    MAX_RESENDS = 3,
    STATUS_LOADER_FAILED = 127
};

struct worker {
    struct toolchain *toolchain;
    char *folder;
    struct process *process; /* NULL between two. */
    int orders;
    bool tainted;
    bool retired;

    json_t *order; /* NULL when it has none. What follows belongs to the order. */
    void (*on_ended)(void *data, const struct ending *ending);
    void *data;
    int64_t sent_ms;
    int resends;
    struct ending ending; /* ENDING_ANSWERED until something else is known. */
};

static void on_answer(void *owner, const struct wire_frame *answer);
static void on_process_exit(void *owner, int status, int signal);

static bool start_process(struct worker *worker, struct kiln_error *error)
{
    static const struct process_events events = {on_answer, on_process_exit};
    if (!worker->process)
        worker->process = process_start(toolchain_layout(worker->toolchain), worker->folder,
                                        &events, worker, error);
    return worker->process != NULL;
}

static void end_order(struct worker *worker, enum ending_kind kind)
{
    struct ending ending = worker->ending;
    ending.kind = kind;
    ending.elapsed_ms = clock_monotonic_ms() - worker->sent_ms;
    json_decref(worker->order);
    worker->order = NULL;
    worker->on_ended(worker->data, &ending);
}

static void send_order(struct worker *worker)
{
    worker->sent_ms = clock_monotonic_ms();
    if (start_process(worker, &worker->ending.error))
        process_send(worker->process, worker->order);
    else
        end_order(worker, ENDING_FAULT);
}

static void on_answer(void *owner, const struct wire_frame *answer)
{
    struct worker *worker = owner;
    if (!worker->order || worker->ending.kind != ENDING_ANSWERED)
        return;
    json_t *fields = json_loadb(answer->json, answer->json_size, 0, NULL);
    const json_t *reason = json_object_get(fields, "reason");
    if (!fields || reason) {
        error_from_json(&worker->ending.error, reason);
        worker->tainted = worker->ending.error.kind != KILN_UNKNOWN_ARCH;
        json_decref(fields);
        end_order(worker, ENDING_FAULT);
        return;
    }
    worker->ending.answer = fields;
    worker->ending.data.data = must_copy_bytes(answer->data, answer->data_size);
    worker->ending.data.size = answer->data_size;
    end_order(worker, ENDING_ANSWERED);
}

/* No compiler sends itself these, so they say nothing of the source. */
static bool came_from_outside(int signal)
{
    return signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP ||
           signal == SIGXCPU;
}

static enum ending_kind explain_exit(int status, int signal, struct kiln_error *error)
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
    return error->kind == KILN_COMPILER_CRASH ? ENDING_CRASHED : ENDING_FAULT;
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

static void on_process_exit(void *owner, int status, int signal)
{
    struct worker *worker = owner;
    worker->process = NULL;
    if (worker->retired)
        destroy(worker);
    else if (!worker->order)
        return;
    else if (worker->ending.kind != ENDING_ANSWERED)
        end_order(worker, worker->ending.kind);
    else if (came_from_outside(signal) && worker->resends++ < MAX_RESENDS)
        send_order(worker);
    else {
        worker->tainted = true; /* It left its temporary files behind. */
        end_order(worker, explain_exit(status, signal, &worker->ending.error));
    }
}

struct worker *worker_new(struct toolchain *toolchain, char *folder)
{
    struct worker *worker = must_alloc(sizeof *worker);
    worker->toolchain = toolchain;
    worker->folder = folder;
    start_process(worker, NULL); /* If this fails, the first order tries again and says why. */
    return worker;
}

void worker_retire(struct worker *worker)
{
    worker->retired = true;
    if (worker->process)
        process_kill(worker->process);
    else
        destroy(worker);
}

const char *worker_folder(const struct worker *worker)
{
    return worker->folder;
}

struct toolchain *worker_toolchain(const struct worker *worker)
{
    return worker->toolchain;
}

bool worker_is_fit(const struct worker *worker)
{
    return worker->process && !worker->tainted && worker->orders < MAX_ORDERS;
}

void worker_run(struct worker *worker, json_t *order,
                void (*on_ended)(void *data, const struct ending *ending), void *data)
{
    /* LLVM keeps these options for later compiles. */
    if (json_array_has_string(json_object_get(order, "options"), "-mllvm"))
        worker->tainted = true;
    worker->orders++;
    worker->order = json_incref(order);
    worker->on_ended = on_ended;
    worker->data = data;
    worker->resends = 0;
    worker->ending = (struct ending){.kind = ENDING_ANSWERED};
    send_order(worker);
}

void worker_interrupt(struct worker *worker, enum ending_kind kind, const struct kiln_error *why)
{
    if (!worker->order || worker->ending.kind != ENDING_ANSWERED)
        return;
    worker->ending = (struct ending){.kind = kind, .error = *why};
    worker->tainted = true;
    process_kill(worker->process);
}

int64_t worker_resident_bytes(const struct worker *worker)
{
    return worker->order ? process_resident_bytes(worker->process) : 0;
}
