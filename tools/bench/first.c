/* Whole processes: the first request on a machine, with no daemon and an empty cache. */
#include "client/base/base.h"
#include "client/base/clock.h"
#include "tools/bench/bench.h"
#include "tools/bench/cases.h"
#include "tools/bench/plain.h"
#include "tools/bench/report.h"
#include "tools/bench/rig.h"

enum { ROUNDS = 11 };

static int64_t time_command(const char *spec_path, const char *cache)
{
    int64_t start_ns = clock_monotonic_ns();
    json_auto_t *result = rig_command("compile", "--spec", spec_path, NULL);
    int64_t elapsed_ns = clock_monotonic_ns() - start_ns;
    if (!text_equals(json_get_string(result, "cache"), cache))
        bench_fail("`kiln compile` was not a %s", cache);
    return elapsed_ns;
}

/* The daemon is stopped afterwards, so that its background work does not slow the baseline. */
static int64_t time_first_request(void *spec_path)
{
    int64_t elapsed_ns = time_command(spec_path, "miss");
    rig_reset();
    return elapsed_ns;
}

static int64_t time_command_hit(void *spec_path)
{
    return time_command(spec_path, "hit");
}

static int64_t time_new_process(void *source)
{
    json_auto_t *options = plain_options();
    int64_t start_ns = clock_monotonic_ns();
    struct process plain = plain_start(NULL);
    plain_time_compile(&plain, source, options);
    process_finish(&plain);
    return clock_monotonic_ns() - start_ns;
}

void bench_first(void)
{
    AUTO_FREE char *source = case_new_source("saxpy.hip");
    AUTO_FREE char *spec = case_new_file_spec("saxpy.hip");
    AUTO_FREE char *spec_path = rig_write("first.json", spec);
    struct contender plain = {time_new_process, source, 1};

    struct contender first = {time_first_request, spec_path, 1};
    report_row("kiln compile, no daemon or cache", "a new hipRTC process",
               measure(first, plain, ROUNDS), STATISTIC_MEDIAN);

    time_command(spec_path, "miss");
    rig_settle();
    struct contender hit = {time_command_hit, spec_path, 10};
    report_row("kiln compile, a hit", "a new hipRTC process", measure(hit, plain, ROUNDS),
               STATISTIC_MEDIAN);
}
