/* Kernels that are in the cache, on an idle machine. */
#include "client/base/base.h"
#include "client/base/clock.h"
#include "tools/bench/bench.h"
#include "tools/bench/cases.h"
#include "tools/bench/echo.h"
#include "tools/bench/plain.h"
#include "tools/bench/report.h"
#include "tools/bench/rig.h"

enum {
    ROUNDS = 200,
    REPEATS = 50,
    SLOW_ROUNDS = 31,
    BATCH_SIZE = 1000,
    BATCH_KERNELS = 20,
};

static void compile_and_settle(const char *spec)
{
    rig_time_compile(spec, "miss");
    rig_settle();
}

static void beside_echo(const char *name, char *spec)
{
    compile_and_settle(spec);
    struct echo *echo = echo_start(spec);
    struct comparison times =
        measure(rig_hit_contender(spec, REPEATS), echo_contender(echo, REPEATS), ROUNDS);
    report_row(name, "socket echo", times, STATISTIC_MEDIAN);
    echo_stop(echo);
    free(spec);
}

struct comgr_hit {
    struct process plain;
    const char *source;
    json_t *options;
};

static int64_t time_comgr_hit(void *context)
{
    const struct comgr_hit *hit = context;
    return plain_time_compile(&hit->plain, hit->source, hit->options);
}

static void beside_comgr(void)
{
    AUTO_FREE char *folder = rig_scratch_path("comgr");
    AUTO_FREE char *source = case_new_source("saxpy.hip");
    AUTO_FREE char *spec = case_new_inline_spec("saxpy.hip");
    json_auto_t *options = plain_options();
    struct comgr_hit hit = {plain_start(folder), source, options};
    time_comgr_hit(&hit);
    compile_and_settle(spec);

    struct contender comgr = {time_comgr_hit, &hit, 1};
    if (file_is_folder(folder))
        report_row("hit, inline source", "comgr's cache",
                   measure(rig_hit_contender(spec, REPEATS), comgr, SLOW_ROUNDS), STATISTIC_MEDIAN);
    else
        report_note("This toolchain's comgr has no cache of its own to compare with.");
    process_finish(&hit.plain);
}

static int64_t time_batch_per_kernel(void *specs)
{
    struct kiln_result *results[BATCH_SIZE];
    struct kiln_error error;
    int64_t start_ns = clock_monotonic_ns();
    if (!kiln_compile_batch(rig_client(), specs, BATCH_SIZE, results, &error))
        bench_fail("%s", error.message);
    int64_t elapsed_ns = clock_monotonic_ns() - start_ns;
    for (size_t i = 0; i < BATCH_SIZE; i++) {
        rig_check(results[i], "hit");
        kiln_result_free(results[i]);
    }
    return elapsed_ns / BATCH_SIZE;
}

static void batch_beside_echo(void)
{
    char *specs[BATCH_SIZE];
    for (size_t i = 0; i < BATCH_KERNELS; i++) {
        specs[i] = case_new_inline_spec("saxpy.hip");
        rig_time_compile(specs[i], "miss");
    }
    for (size_t i = BATCH_KERNELS; i < BATCH_SIZE; i++)
        specs[i] = specs[i - BATCH_KERNELS];
    rig_settle();

    struct echo *echo = echo_start(specs[0]);
    struct contender batch = {time_batch_per_kernel, specs, 1};
    report_row("hit, each of a batch of 1,000", "socket echo",
               measure(batch, echo_contender(echo, REPEATS), SLOW_ROUNDS), STATISTIC_MEDIAN);
    echo_stop(echo);
    for (size_t i = 0; i < BATCH_KERNELS; i++)
        free(specs[i]);
}

static void note_daemon_memory(void)
{
    json_auto_t *stats = rig_command("stats", NULL);
    AUTO_FREE char *path = must_format("/proc/%d/statm", (int)json_get_integer(stats, "pid"));
    AUTO_FREE char *pages = must(file_read(path, 256, NULL, NULL));
    double bytes = strtod(pages + strcspn(pages, " "), NULL) * (double)sysconf(_SC_PAGESIZE);
    report_note("After the hits, the daemon holds %.1f MB without its workers.", bytes / 1e6);
}

void bench_hits(void)
{
    beside_echo("hit, template", case_hit_spec());
    beside_echo("hit, inline source", case_new_inline_spec("saxpy.hip"));
    beside_echo("hit, file", case_new_file_spec("saxpy.hip"));
    beside_comgr();
    batch_beside_echo();
    note_daemon_memory();
}
