/* The scheduler, with tasks that need no compiler. Each runs until the test lets it go, so the
 * tests depend on the order of events and not on their timing. */
#include "client/base/base.h"
#include "daemon/jobs/scheduler.h"
#include "daemon/runtime/offload.h"
#include "tests/daemon/fixture.h"

#include <semaphore.h>
#include <uv.h>

enum { LONG_MS = 60000, MAX_JOBS = 4 };

/* A task and its one waiter. */
struct probe {
    struct task task;
    struct waiter waiter;
    sem_t may_finish;
    atomic_bool has_started;
    atomic_int times_asked;
    int times_to_wait_for_peer;
    bool is_destroyed;
    bool has_ended;
    const struct task *served_by;
    enum kiln_class failure;
};

static struct {
    struct fixture *fixture;
    struct config config;
    struct scratch scratch;
    struct scheduler scheduler;
    struct probe probes[MAX_JOBS];
    size_t count;
} rig;

static enum task_need step(struct task *task, const char *workdir, struct worker_result *last,
                           struct worker_request *next)
{
    (void)workdir, (void)last, (void)next;
    struct probe *probe = (struct probe *)task;
    probe->has_started = true;
    sem_wait(&probe->may_finish);
    return TASK_DONE;
}

static enum task_need ask_remote(struct task *task)
{
    struct probe *probe = (struct probe *)task;
    bool peer_is_at_work = probe->times_asked++ < probe->times_to_wait_for_peer;
    return peer_is_at_work && !task->is_impatient ? TASK_NEEDS_PEER : TASK_NEEDS_WORKER;
}

static void destroy(struct task *task)
{
    ((struct probe *)task)->is_destroyed = true;
}

static void on_end(void *owner, struct task *task, const struct kiln_error *error)
{
    struct probe *probe = owner;
    probe->has_ended = true;
    probe->served_by = task;
    probe->failure = task ? KILN_CLASS_NONE : error->kind;
}

static struct probe *probe_new(const char *identity)
{
    static const struct task_type type = {step, ask_remote, .destroy = destroy};
    struct probe *probe = &rig.probes[rig.count++];
    *probe = (struct probe){.waiter = {on_end, .owner = probe}};
    probe->task =
        (struct task){&type, fixture_toolchain(rig.fixture),
                      digest_of_bytes(identity, strlen(identity)), .need = TASK_NEEDS_WORKER};
    sem_init(&probe->may_finish, 0, 0);
    return probe;
}

static struct probe *submit_probe(struct probe *probe, enum priority priority, int64_t timeout_ms)
{
    assert_true(
        scheduler_submit(&rig.scheduler, &probe->task, priority, timeout_ms, &probe->waiter, NULL));
    return probe;
}

static struct probe *submit(const char *identity, enum priority priority)
{
    return submit_probe(probe_new(identity), priority, LONG_MS);
}

#define RUN_UNTIL(condition)                                               \
    for (int64_t end_ms = clock_monotonic_ms() + LONG_MS; !(condition);) { \
        assert_true(clock_monotonic_ms() < end_ms);                        \
        uv_run(uv_default_loop(), UV_RUN_ONCE);                            \
    }

static void finish(struct probe *probe)
{
    sem_post(&probe->may_finish);
    RUN_UNTIL(probe->has_ended)
}

static int64_t queued(void)
{
    json_auto_t *fields = json_object();
    scheduler_describe(&rig.scheduler, fields);
    return json_get_integer(fields, "queued");
}

static void start_with_workers(int64_t workers)
{
    rig.count = 0;
    rig.config = (struct config){.workers = workers, .worker_bytes = INT64_MAX};
    scheduler_init(&rig.scheduler, &rig.config, &rig.scratch);
}

static int set_up(void **state)
{
    (void)state;
    rig.fixture = fixture_new();
    return !scratch_open(&rig.scratch, NULL);
}

static int tear_down(void **state)
{
    (void)state;
    for (size_t i = 0; i < rig.count; i++)
        sem_post(&rig.probes[i].may_finish);
    RUN_UNTIL(scheduler_is_idle(&rig.scheduler))
    for (size_t i = 0; i < rig.count; i++)
        assert_true(rig.probes[i].is_destroyed);
    scheduler_close(&rig.scheduler);
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    offload_finish();
    scratch_close(&rig.scratch);
    fixture_free(rig.fixture);
    return 0;
}

static void test_equal_tasks_share_one_job(void **state)
{
    (void)state;
    start_with_workers(2);
    struct probe *first = submit("a", PRIORITY_INTERACTIVE);
    struct probe *second = submit("a", PRIORITY_INTERACTIVE);
    assert_true(second->is_destroyed && second->waiter.has_joined && !first->waiter.has_joined);
    finish(first);
    assert_ptr_equal(second->served_by, &first->task);
    assert_false(second->has_started);
}

static void test_background_work_leaves_one_worker_free(void **state)
{
    (void)state;
    start_with_workers(2);
    submit("a", PRIORITY_BACKGROUND);
    struct probe *waiting = submit("b", PRIORITY_BACKGROUND);
    assert_int_equal(queued(), 1);
    finish(submit("c", PRIORITY_INTERACTIVE));
    assert_false(waiting->has_started);
}

static void test_jobs_start_by_priority(void **state)
{
    (void)state;
    start_with_workers(1);
    struct probe *running = submit("a", PRIORITY_INTERACTIVE);
    struct probe *background = submit("b", PRIORITY_BACKGROUND);
    struct probe *interactive = submit("c", PRIORITY_INTERACTIVE);
    struct probe *pch = submit("d", PRIORITY_PCH);
    finish(running);
    finish(pch);
    finish(interactive);
    finish(background);
}

static void test_an_interactive_request_hurries_the_job_that_it_joins(void **state)
{
    (void)state;
    start_with_workers(2);
    submit("a", PRIORITY_BACKGROUND);
    struct probe *joined = submit("b", PRIORITY_BACKGROUND);
    submit("b", PRIORITY_INTERACTIVE);
    assert_int_equal(queued(), 0);
    finish(joined);
}

static void test_a_queued_job_is_dropped_only_when_nobody_wants_it(void **state)
{
    (void)state;
    start_with_workers(1);
    submit("a", PRIORITY_INTERACTIVE);
    struct probe *first = submit("b", PRIORITY_INTERACTIVE);
    struct probe *second = submit("b", PRIORITY_INTERACTIVE);
    scheduler_withdraw(&first->waiter);
    assert_int_equal(queued(), 1);
    scheduler_withdraw(&second->waiter);
    assert_true(queued() == 0 && first->is_destroyed && !first->has_ended && !second->has_ended);
}

static void test_a_job_goes_on_after_its_waiters_deadline(void **state)
{
    (void)state;
    start_with_workers(1);
    struct probe *running = submit("a", PRIORITY_INTERACTIVE);
    struct probe *hurried = probe_new("b");
    hurried->waiter.deadline_ms = clock_monotonic_ms() + 1;
    submit_probe(hurried, PRIORITY_INTERACTIVE, LONG_MS);
    RUN_UNTIL(hurried->has_ended)
    assert_int_equal(hurried->failure, KILN_PENDING);
    finish(running);
    RUN_UNTIL(hurried->has_started)
}

static void test_each_waiter_has_its_own_timeout(void **state)
{
    (void)state;
    start_with_workers(1);
    struct probe *patient = submit("a", PRIORITY_INTERACTIVE);
    struct probe *hurried = submit_probe(probe_new("a"), PRIORITY_INTERACTIVE, 1);
    RUN_UNTIL(hurried->has_ended)
    assert_int_equal(hurried->failure, KILN_TIMEOUT);
    finish(patient);
    assert_int_equal(patient->failure, KILN_CLASS_NONE);
}

static void test_a_job_that_waits_for_a_peer_holds_no_worker(void **state)
{
    (void)state;
    start_with_workers(1);
    struct probe *waiting = probe_new("a");
    waiting->task.need = TASK_NEEDS_REMOTE;
    waiting->times_to_wait_for_peer = INT32_MAX;
    submit_probe(waiting, PRIORITY_INTERACTIVE, LONG_MS);
    RUN_UNTIL(waiting->times_asked >= 2)
    finish(submit("b", PRIORITY_INTERACTIVE));
    assert_false(waiting->has_started);
    scheduler_withdraw(&waiting->waiter);
}

static void test_a_job_gives_up_on_a_peer_before_its_timeout(void **state)
{
    (void)state;
    start_with_workers(1);
    struct probe *waiting = probe_new("a");
    waiting->task.need = TASK_NEEDS_REMOTE;
    waiting->times_to_wait_for_peer = INT32_MAX;
    finish(submit_probe(waiting, PRIORITY_INTERACTIVE, 100));
    assert_true(waiting->has_started && waiting->times_asked >= 2);
}

static void test_cancelling_spares_awaited_jobs_at_first(void **state)
{
    (void)state;
    start_with_workers(1);
    submit("a", PRIORITY_INTERACTIVE);
    struct probe *awaited = submit("b", PRIORITY_INTERACTIVE);
    struct probe *unawaited = probe_new("c");
    scheduler_submit(&rig.scheduler, &unawaited->task, PRIORITY_BACKGROUND, LONG_MS, NULL, NULL);
    scheduler_cancel(&rig.scheduler, CANCEL_UNAWAITED);
    assert_true(unawaited->is_destroyed && !awaited->has_ended);
    scheduler_cancel(&rig.scheduler, CANCEL_ALL);
    assert_int_equal(awaited->failure, KILN_BUSY);
}

static void test_a_full_queue_refuses_new_jobs_but_lets_others_join(void **state)
{
    (void)state;
    start_with_workers(1);
    struct probe *huge = probe_new("a");
    huge->task.bytes = 1 << 30;
    submit_probe(huge, PRIORITY_INTERACTIVE, LONG_MS);
    struct probe *refused = probe_new("b");
    struct kiln_error error;
    assert_false(scheduler_submit(&rig.scheduler, &refused->task, PRIORITY_INTERACTIVE, LONG_MS,
                                  &refused->waiter, &error));
    assert_int_equal(error.kind, KILN_BUSY);
    assert_true(submit("a", PRIORITY_INTERACTIVE)->waiter.has_joined);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(test_equal_tasks_share_one_job),
        TEST(test_background_work_leaves_one_worker_free),
        TEST(test_jobs_start_by_priority),
        TEST(test_an_interactive_request_hurries_the_job_that_it_joins),
        TEST(test_a_queued_job_is_dropped_only_when_nobody_wants_it),
        TEST(test_a_job_goes_on_after_its_waiters_deadline),
        TEST(test_each_waiter_has_its_own_timeout),
        TEST(test_a_job_that_waits_for_a_peer_holds_no_worker),
        TEST(test_a_job_gives_up_on_a_peer_before_its_timeout),
        TEST(test_cancelling_spares_awaited_jobs_at_first),
        TEST(test_a_full_queue_refuses_new_jobs_but_lets_others_join),
    };
    return cmocka_run_group_tests_name("scheduler", tests, NULL, NULL);
}
