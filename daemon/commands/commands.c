#include "daemon/commands/commands.h"

#include "daemon/jobs/scheduler.h"
#include "daemon/runtime/offload.h"

static const struct daemon_command *const commands[] = {
    &daemon_stats,       &daemon_why,      &daemon_remove,  &daemon_gc,     &daemon_repair,
    &daemon_disassemble, &daemon_block,    &daemon_unblock, &daemon_doctor, &daemon_stop,
    &daemon_flush,       &daemon_template, &daemon_outputs, &daemon_import,
};

enum { WORKER_TIMEOUT_MS = 60000 };

/* A call goes through work(), use_remote(), a request to a worker, and then finish(). */
struct running_call {
    struct task task; /* The scheduler's task for the request to a worker. */
    struct waiter waiter;
    struct call call;
    struct ticket *ticket;
    const struct daemon_command *command;
};

static const struct daemon_command *find_command(const json_t *arguments, struct kiln_error *error)
{
    const char *name = json_get_string(arguments, "command");
    const char *names[COUNT_OF(commands) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (text_equals(commands[i]->name, name))
            return commands[i];
        names[i] = commands[i]->name;
    }
    fields_unknown("command", name ? name : "", names, error);
    return NULL;
}

static void work(void *data)
{
    struct running_call *running = data;
    struct call *call = &running->call;
    const struct wire_frame *frame = &running->ticket->frame;
    call->arguments = fields_parse(frame->json, frame->json_size, &call->error);
    running->command = call->arguments ? find_command(call->arguments, &call->error) : NULL;
    if (running->command && running->command->work)
        running->command->work(call);
}

static void finish(void *data)
{
    struct running_call *running = data;
    struct call *call = &running->call;
    if (running->command && running->command->complete)
        running->command->complete(call);
    struct reply *reply = call->error.kind == KILN_CLASS_NONE ? reply_new(call->answer)
                                                              : reply_from_error(&call->error);
    running->ticket->answer(running->ticket, reply);
    reply_unref(reply);
    json_decref(call->arguments);
    json_decref(call->answer);
    codec_clear(&worker_request_codec, &call->request);
    free(running);
}

static enum task_need ask_worker(struct task *task, const char *workdir, struct worker_result *last,
                                 struct worker_request *next)
{
    (void)workdir;
    struct call *call = &((struct running_call *)task)->call;
    if (!last) {
        codec_copy(&worker_request_codec, &call->request, next);
        return TASK_NEEDS_COMPILER;
    }
    json_object_update(call->answer, last->answer.fields);
    call->error = last->error;
    return TASK_DONE;
}

static void on_wait_ended(void *owner, struct task *task, const struct kiln_error *error)
{
    if (!task)
        ((struct running_call *)owner)->call.error = *error;
}

/* The scheduler is in the middle of a call when it lets go of a task, so finish() runs later. */
static void release_task(struct task *task)
{
    offload(NULL, finish, task);
}

static void submit_to_worker(void *data)
{
    static const struct task_type type = {.step = ask_worker, .destroy = release_task};
    struct running_call *running = data;
    struct call *call = &running->call;
    if (!call->toolchain) {
        finish(running);
        return;
    }
    /* The task's identity is made from its address, so no other call shares its job. */
    running->task = (struct task){&type, call->toolchain, digest_of_bytes(&data, sizeof data),
                                  .need = TASK_NEEDS_WORKER};
    running->waiter = (struct waiter){on_wait_ended, .owner = running};
    scheduler_submit(call->daemon->scheduler, &running->task, PRIORITY_INTERACTIVE,
                     WORKER_TIMEOUT_MS, &running->waiter, &call->error);
}

static void use_remote(void *data)
{
    const struct running_call *running = data;
    running->command->use_remote(running->call.context->tiers.remote);
}

static void on_worked(void *data)
{
    const struct running_call *running = data;
    if (running->command && running->command->use_remote && running->call.context->tiers.remote)
        offload_waiting(use_remote, submit_to_worker, data);
    else
        submit_to_worker(data);
}

void commands_start(struct ticket *ticket)
{
    struct running_call *running = must_alloc(sizeof *running);
    running->ticket = ticket;
    running->call = (struct call){ticket->daemon, ticket->context, .answer = json_object()};
    offload(work, on_worked, running);
}

bool call_open_readers(struct call *call, struct readers *readers)
{
    const struct context *context = call->context;
    const char *bundle = NULL;
    if (!fields_string(call->arguments, "bundle", &bundle, &call->error))
        return false;
    if (bundle)
        return context_check_shares_files(context, "use --bundle where the daemon runs",
                                          &call->error) &&
               readers_add_bundle(readers, bundle, &call->error);
    readers_add_store(readers, context->tiers.cache->folder, NULL);
    readers_add_served_bundles(readers, &context->hello.bundles);
    return true;
}

const char *call_key_prefix(struct call *call)
{
    const char *prefix = NULL;
    if (fields_string(call->arguments, "key", &prefix, &call->error) && !prefix)
        error_set(&call->error, KILN_BAD_SPEC, "'key' is missing");
    return prefix;
}

void call_set_integer(struct call *call, const char *name, int64_t value)
{
    json_object_set_new(call->answer, name, json_integer(value));
}
