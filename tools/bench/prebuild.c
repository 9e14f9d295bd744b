/*
 * A manifest of many small kernels, from no daemon and an empty cache, beside a loop over hipRTC.
 */
#include "client/base/base.h"
#include "client/base/clock.h"
#include "tools/bench/bench.h"
#include "tools/bench/cases.h"
#include "tools/bench/plain.h"
#include "tools/bench/report.h"
#include "tools/bench/rig.h"

enum { KERNELS = 300, QUICK_KERNELS = 3, ROUNDS = 3 };

struct matrix {
    char *source;
    char *manifest_path;
    int kernels;
    int64_t slowest_repeat_ns;
};

static char *write_manifest(const struct matrix *matrix)
{
    json_t *values = json_array();
    for (int i = 0; i < matrix->kernels; i++)
        json_array_append_new(values, json_integer(i));
    free(rig_write("matrix/saxpy.hip", matrix->source));
    json_auto_t *manifest = json_pack("{s[s] s[{ss s{so}}]}", "arch", BENCH_ARCH, "kernels", "file",
                                      "saxpy.hip", "defines", "SERIAL", values);
    AUTO_FREE char *text = must(json_dumps(manifest, 0));
    return rig_write("matrix/manifest.json", text);
}

/* Its line for each kernel would bury the benchmark's report, so they show only on a failure. */
static int64_t time_command(const struct matrix *matrix)
{
    AUTO_FREE char *kiln = rig_built_path("bin/kiln");
    const char *argv[] = {"/bin/sh",
                          "-c",
                          "log=$(\"$@\" 2>&1) || { echo \"$log\" >&2; exit 1; }",
                          "sh",
                          kiln,
                          "prebuild",
                          matrix->manifest_path,
                          NULL};
    int64_t start_ns = clock_monotonic_ns();
    struct process process = process_start("kiln prebuild", argv, (const char *const *)environ);
    process_finish(&process);
    return clock_monotonic_ns() - start_ns;
}

static int64_t time_prebuild(void *context)
{
    struct matrix *matrix = context;
    int64_t elapsed_ns = time_command(matrix);
    int64_t repeat_ns = time_command(matrix);
    if (repeat_ns > matrix->slowest_repeat_ns)
        matrix->slowest_repeat_ns = repeat_ns;
    json_auto_t *stats = rig_command("stats", NULL);
    if (json_get_integer(stats, "compiles") != matrix->kernels)
        bench_fail("the prebuild did not compile %d kernels", matrix->kernels);
    rig_reset();
    return elapsed_ns;
}

static int64_t time_loop(void *context)
{
    const struct matrix *matrix = context;
    struct process plain = plain_start(NULL);
    int64_t elapsed_ns = 0;
    for (int i = 0; i < matrix->kernels; i++) {
        json_auto_t *options = plain_options();
        json_array_append_new(options, json_sprintf("-DSERIAL=%d", i));
        elapsed_ns += plain_time_compile(&plain, matrix->source, options);
    }
    process_finish(&plain);
    return elapsed_ns;
}

void bench_prebuild(void)
{
    AUTO_FREE char *source = case_new_source("saxpy.hip");
    struct matrix matrix = {source, .kernels = bench_size(KERNELS, QUICK_KERNELS)};
    AUTO_FREE char *manifest_path = write_manifest(&matrix);
    matrix.manifest_path = manifest_path;
    struct comparison times = measure((struct contender){time_prebuild, &matrix, 1},
                                      (struct contender){time_loop, &matrix, 1}, ROUNDS);
    AUTO_FREE char *name =
        must_format("prebuild, %d kernels on %d cores", matrix.kernels, rig_core_count());
    report_row(name, "a hipRTC loop", times, STATISTIC_MEDIAN);
    report_note("A second prebuild of them took %.0f ms at most.",
                (double)matrix.slowest_repeat_ns / 1e6);
}
