/*
 * The commands that look into a large store, as a shell runs them: from their start to their end.
 */
#include "cache/store/entry_copy.h"
#include "cache/store/schema.h"
#include "client/base/base.h"
#include "client/base/clock.h"
#include "tools/bench/bench.h"
#include "tools/bench/process.h"
#include "tools/bench/report.h"
#include "tools/bench/rig.h"

enum { ENTRIES = 100000, QUICK_ENTRIES = 300, ROUNDS = 11 };

/* One real object stands for all. They are spread over three targets, and used in no order. */
static void add_copies(struct sql *store, struct entry_copy *copy, int count)
{
    static const char *const targets[] = {BENCH_ARCH, "gfx90a", "gfx1100"};
    struct entry *entry = copy->entry;
    sql_script(store, "BEGIN");
    for (int number = 1; number < count; number++) {
        json_object_set_new(json_object_get(entry->inputs, "defines"), "SERIAL",
                            json_sprintf("%d", number));
        target_parse(targets[number % COUNT_OF(targets)], &entry->target, NULL);
        entry_seal(entry);
        entry_copy_put(copy, store);
    }
    sql_script(store, "UPDATE entries SET used_ms = used_ms - abs(random() % 1000000000); COMMIT");
}

static void fill_store(int count)
{
    struct kiln_result *first =
        rig_compile("{\"source\": \"__global__ void fill(int *x) { *x = 1; }\","
                    " \"arch\": \"" BENCH_ARCH "\"}",
                    "miss", NULL);
    struct digest key;
    digest_from_hex(kiln_result_field(first, "key"), &key);
    kiln_result_free(first);
    rig_settle();

    AUTO_FREE char *path = must_format("%s/" STORE_FILE, getenv("KILN_DIR"));
    struct kiln_error error;
    struct entry_copy copy = {0};
    struct sql *store = schema_open_for_writing(path, &error);
    if (!store || !entry_copy_load(&copy, store, &key))
        bench_fail("cannot read the first entry of %s", path);
    add_copies(store, &copy, count);
    if (!sql_check(store, &error))
        bench_fail("%s", error.message);
    entry_copy_clear(&copy);
    sql_close(store);
}

struct run {
    const char *argv[6];
    int fewest_lines;
};

static int64_t time_run(void *context)
{
    const struct run *run = context;
    int64_t start_ns = clock_monotonic_ns();
    struct process process = process_start("kiln", run->argv, (const char *const *)environ);
    int lines = 0;
    for (char line[1024]; fgets(line, sizeof line, process.output);)
        lines++;
    process_finish(&process);
    if (lines < run->fewest_lines)
        bench_fail("kiln %s printed only %d lines", run->argv[1], lines);
    return clock_monotonic_ns() - start_ns;
}

static void report(const char *what, int entries, struct run *run)
{
    struct run nothing = {{run->argv[0], "--version"}, 1};
    struct comparison times = measure((struct contender){time_run, run, 1},
                                      (struct contender){time_run, &nothing, 1}, ROUNDS);
    AUTO_FREE char *name = must_format("%s, %d entries", what, entries);
    report_row(name, "kiln --version", times, STATISTIC_MEDIAN);
}

void bench_inspect(void)
{
    int entries = bench_size(ENTRIES, QUICK_ENTRIES);
    AUTO_FREE char *kiln = rig_built_path("bin/kiln");
    fill_store(entries);
    report("ls of one target", entries,
           &(struct run){{kiln, "ls", "--arch", BENCH_ARCH}, entries / 3});
    report("the same as JSON", entries,
           &(struct run){{kiln, "ls", "--arch", BENCH_ARCH, "--json"}, entries / 3});
    report("stats", entries, &(struct run){{kiln, "stats"}, 1});
}
