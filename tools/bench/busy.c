/* The slowest hits while every worker compiles, beside the slowest echoes under the same load. */
#include "client/base/base.h"
#include "tools/bench/bench.h"
#include "tools/bench/cases.h"
#include "tools/bench/echo.h"
#include "tools/bench/report.h"
#include "tools/bench/rig.h"

enum {
    ROUNDS = 600,
    REPEATS = 50,
    COMPILES_PER_CORE = 2,
};

struct load {
    struct kiln_queue *queue;
    struct contender timed;
};

static void submit_compile(struct kiln_queue *queue)
{
    AUTO_FREE char *spec = case_new_inline_spec("saxpy.hip");
    struct kiln_error error;
    if (!kiln_queue_submit(queue, spec, NULL, &error))
        bench_fail("%s", error.message);
}

static void replace_finished_compiles(struct kiln_queue *queue)
{
    for (;;) {
        struct kiln_result *result = NULL;
        void *tag = NULL;
        struct kiln_error error;
        if (!kiln_queue_take(queue, &result, &tag, &error))
            bench_fail("%s", error.message);
        if (!result)
            return;
        rig_check(result, "miss");
        kiln_result_free(result);
        submit_compile(queue);
    }
}

static int64_t time_under_load(void *context)
{
    const struct load *load = context;
    replace_finished_compiles(load->queue);
    return load->timed.time_ns(load->timed.context);
}

static struct kiln_queue *start_load(void)
{
    struct kiln_error error;
    struct kiln_queue *queue = kiln_queue_open(rig_client(), &error);
    if (!queue)
        bench_fail("%s", error.message);
    for (int i = 0; i < COMPILES_PER_CORE * rig_core_count(); i++)
        submit_compile(queue);
    return queue;
}

void bench_busy(void)
{
    AUTO_FREE char *spec = case_hit_spec();
    rig_time_compile(spec, "miss");
    struct echo *echo = echo_start(spec);
    struct kiln_queue *queue = start_load();

    struct load hits = {queue, rig_hit_contender(spec, 1)};
    struct load echoes = {queue, echo_contender(echo, 1)};
    struct comparison times =
        measure((struct contender){time_under_load, &hits, REPEATS},
                (struct contender){time_under_load, &echoes, REPEATS}, ROUNDS);
    report_row("hit, workers busy, 99th percentile", "socket echo", times, STATISTIC_P99);
    kiln_queue_close(queue);
    echo_stop(echo);
}
