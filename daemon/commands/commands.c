#include "daemon/commands/commands.h"

#include "client/base/fields.h"
#include "client/base/memory.h"
#include "client/base/text.h"
#include "client/error.h"
#include "daemon/commands/question.h"
#include "daemon/offload.h"

#include <stddef.h>

static const struct daemon_command *const commands[] = {
    &daemon_stats,       &daemon_why,      &daemon_remove,  &daemon_gc,     &daemon_repair,
    &daemon_disassemble, &daemon_block,    &daemon_unblock, &daemon_doctor, &daemon_stop,
    &daemon_flush,       &daemon_template, &daemon_import,
};

enum {
    QUESTION_TIMEOUT_MS = 60000
};

struct running_call {
    struct call call;
    struct waiter waiter;
    char *text;
    size_t size;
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
    call->arguments = fields_parse(running->text, running->size, &call->error);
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
    struct reply *reply = call->error.kind == KILN_CLASS_NONE
                              ? reply_new(call->answer, TIER_MISS, NULL)
                              : reply_from_error(&call->error);
    ticket_answer(&call->ticket, reply);
    reply_unref(reply);
    json_decref(call->arguments);
    json_decref(call->answer);
    json_decref(call->order);
    free(running->text);
    free(running);
}

static void do_nothing(void *data)
{
    (void)data;
}

static void on_question_ended(struct waiter *waiter, enum wait_end end, struct task *task)
{
    struct running_call *running =
        (struct running_call *)((char *)waiter - offsetof(struct running_call, waiter));
    if (end == WAIT_DONE)
        question_read_answer(task, running->call.answer, &running->call.error);
    else
        jobs_explain_stop(&running->call.error);
    /* Not from inside the jobs' own callback, since answering may start other work. */
    offload(do_nothing, finish, running);
}

static void on_waited(void *data)
{
    struct running_call *running = data;
    struct call *call = &running->call;
    running->waiter.on_end = on_question_ended;
    if (!call->order ||
        !jobs_submit(call->ticket.server->jobs, question_task_new(call->toolchain, call->order),
                     PRIORITY_INTERACTIVE, QUESTION_TIMEOUT_MS, &running->waiter, &call->error))
        finish(running);
}

static void wait_for_network(void *data)
{
    struct call *call = data;
    call->wait(call);
}

static void on_worked(void *data)
{
    struct call *call = data;
    if (call->wait)
        offload_waiting(wait_for_network, on_waited, call);
    else
        on_waited(call);
}

void commands_start(struct connection *connection, const struct wire_frame *frame)
{
    struct running_call *running = must_alloc(sizeof *running);
    ticket_open(&running->call.ticket, connection, frame);
    running->call.answer = json_object();
    running->text = must_copy_bytes(frame->json, frame->json_size);
    running->size = frame->json_size;
    offload(work, on_worked, running);
}
