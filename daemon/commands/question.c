#include "daemon/commands/question.h"

#include "client/base/memory.h"

struct question {
    struct task task;
    json_t *order;
    json_t *answer;
    struct kiln_error error;
};

static json_t *step(struct task *task, const char *folder, struct ending *last)
{
    (void)folder;
    struct question *question = (struct question *)task;
    if (!last)
        return json_incref(question->order);
    question->answer = json_incref(last->answer);
    question->error = last->error;
    return NULL;
}

static void destroy(struct task *task)
{
    struct question *question = (struct question *)task;
    json_decref(question->order);
    json_decref(question->answer);
    free(question);
}

struct task *question_task_new(struct toolchain *toolchain, json_t *order)
{
    static const struct task_type type = {.step = step, .destroy = destroy};
    json_auto_t *identity = json_pack("[O, I]", order, (json_int_t)(intptr_t)toolchain);
    struct question *question = must_alloc(sizeof *question);
    question->task = (struct task){&type, toolchain, .identity = digest_of_json(identity)};
    question->order = json_incref(order);
    return &question->task;
}

bool question_read_answer(const struct task *task, json_t *fields, struct kiln_error *error)
{
    const struct question *question = (const struct question *)task;
    if (!question->answer) {
        *error = question->error;
        return false;
    }
    json_object_update(fields, question->answer);
    return true;
}
