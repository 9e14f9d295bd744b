/* One program that calls hipRTC, on the drop-in and on the real library. Both are warm. */
#include "client/base/base.h"
#include "tools/bench/bench.h"
#include "tools/bench/plain.h"
#include "tools/bench/report.h"
#include "tools/bench/rig.h"

enum { ROUNDS = 15, HITS_IN_A_ROUND = 20 };

struct caller {
    struct process process;
    const char *source;
    bool renews; /* Each compile is of a source that no cache has seen. */
};

static int64_t time_compile(void *context)
{
    static int serial;
    const struct caller *caller = context;
    AUTO_FREE char *source =
        must_format("%s// %d\n", caller->source, caller->renews ? ++serial : 0);
    json_auto_t *options = json_pack("[s]", "--offload-arch=" BENCH_ARCH);
    int64_t elapsed_ns = plain_time_compile(&caller->process, source, options);
    if (caller->renews)
        rig_settle();
    return elapsed_ns;
}

/* With no hipRTC beside it, the drop-in takes the toolchain that the daemon chooses. */
static struct process start_on_drop_in(void)
{
    AUTO_FREE char *program = rig_built_path("bench/plain-hiprtc");
    AUTO_FREE char *library = rig_built_path("lib/libkiln-hiprtc.so");
    return process_start("the drop-in", (const char *const[]){program, library, NULL},
                         (const char *const *)environ);
}

static void compare(const char *name, const char *beside, struct caller ours, struct caller theirs)
{
    struct contender kiln = {time_compile, &ours, ours.renews ? 1 : HITS_IN_A_ROUND};
    struct contender baseline = {time_compile, &theirs, 1};
    measure(kiln, baseline, 2);
    report_row(name, beside, measure(kiln, baseline, ROUNDS), STATISTIC_MEDIAN);
    process_finish(&ours.process);
    process_finish(&theirs.process);
}

void bench_drop_in(void)
{
    struct kiln_error error;
    AUTO_FREE char *source =
        file_read("tests/cases/hiprtc/butterfly.hip", SIZE_MAX / 2, NULL, &error);
    if (!source)
        bench_fail("%s; run this from the top of the source tree", error.message);
    AUTO_FREE char *comgr_cache = rig_scratch_path("comgr-drop-in");
    compare("drop-in, compile", "plain hipRTC", (struct caller){start_on_drop_in(), source, true},
            (struct caller){plain_start(NULL), source, true});
    compare("drop-in, hit", "hipRTC with comgr's cache",
            (struct caller){start_on_drop_in(), source, false},
            (struct caller){plain_start(comgr_cache), source, false});

    json_auto_t *stats = rig_command("stats", NULL);
    if (json_get_integer(json_object_get(stats, "hiprtc"), "passed") > 0)
        bench_fail("the drop-in passed compiles on to the real library");
}
