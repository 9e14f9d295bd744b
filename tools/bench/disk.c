/* Hits that come from disk, in a large store beside a small one. No entry is asked for twice. */
#include "cache/store/schema.h"
#include "cache/store/store.h"
#include "client/base/base.h"
#include "client/base/clock.h"
#include "client/connection/client.h"
#include "tools/bench/bench.h"
#include "tools/bench/report.h"
#include "tools/bench/rig.h"

enum {
    SMALL_ENTRIES = 1000,
    LARGE_ENTRIES = 100000,
    STRIDE = 7919, /* A prime, so that the entries are visited all over the file. */
    ROUNDS = 90,
    REPEATS = 10,
};

struct side {
    struct kiln_client *client;
    int entries;
    int asked;
};

static char *numbered_source(int number)
{
    return must_format("extern \"C\" __global__ void fill(int *x) { x[threadIdx.x] = 1; } // %d\n",
                       number);
}

static struct kiln_result *ask(struct side *side, int number, const char *cache,
                               int64_t *elapsed_ns)
{
    AUTO_FREE char *source = numbered_source(number);
    json_auto_t *json = json_pack("{ss ss}", "source", source, "arch", BENCH_ARCH);
    AUTO_FREE char *spec = must(json_dumps(json, JSON_COMPACT));
    struct kiln_error error;
    int64_t start_ns = clock_monotonic_ns();
    struct kiln_result *result = kiln_compile(side->client, spec, &error);
    *elapsed_ns = clock_monotonic_ns() - start_ns;
    if (!result)
        bench_fail("%s", error.message);
    rig_check(result, cache);
    return result;
}

/* The sources differ in a comment alone, so one real object stands for all of them. */
static void store_copies(const char *folder, const struct digest *key, int count)
{
    AUTO_FREE char *path = must_format("%s/" STORE_FILE, folder);
    struct kiln_error error;
    struct sql *store = schema_open_for_writing(path, &error);
    struct entry *entry = store ? store_get(store, key) : NULL;
    if (!entry)
        bench_fail("cannot read the first entry of %s", path);
    AUTO_MAP facts = {0};
    store_get_system_facts(store, &entry->system, &facts);
    sql_script(store, "BEGIN");
    for (int number = 1; number < count; number++) {
        AUTO_FREE char *source = numbered_source(number);
        struct digest digest = digest_of_bytes(source, strlen(source));
        json_object_set_new(json_object_get(entry->inputs, "headers"), "source.hip",
                            digest_to_json(&digest));
        entry_seal(entry);
        store_put(store, entry, &(struct attachments){&facts, source});
    }
    sql_script(store, "COMMIT");
    if (!sql_check(store, &error))
        bench_fail("%s", error.message);
    entry_unref(entry);
    sql_close(store);
}

static struct side open_side(const char *name, int entries)
{
    AUTO_FREE char *folder = rig_scratch_path(name);
    json_auto_t *json =
        json_pack("{ss ss ss}", "KILN_DIR", folder, "KILN_PCH", "0", "KILN_IDLE_SECONDS", "120");
    AUTO_FREE char *settings = must(json_dumps(json, 0));
    struct side side = {must(kiln_client_open(settings, NULL)), entries, 0};
    int64_t elapsed_ns = 0;
    struct kiln_result *first = ask(&side, 0, "miss", &elapsed_ns);
    struct digest key;
    digest_from_hex(kiln_result_field(first, "key"), &key);
    kiln_result_free(first);
    store_copies(folder, &key, entries);
    return side;
}

static void close_side(struct side *side)
{
    json_auto_t *stop = json_pack("{ss}", "command", "stop");
    json_decref(client_command(side->client, stop, NULL));
    kiln_client_close(side->client);
}

static int64_t time_disk_hit(void *context)
{
    struct side *side = context;
    int64_t elapsed_ns = 0;
    kiln_result_free(ask(side, ++side->asked * STRIDE % side->entries, "hit", &elapsed_ns));
    return elapsed_ns;
}

void bench_disk(void)
{
    struct side small = open_side("small", SMALL_ENTRIES);
    struct side large = open_side("large", bench_size(LARGE_ENTRIES, SMALL_ENTRIES));
    struct comparison times = measure((struct contender){time_disk_hit, &large, REPEATS},
                                      (struct contender){time_disk_hit, &small, REPEATS}, ROUNDS);
    AUTO_FREE char *name = must_format("hit from disk, %d entries", large.entries);
    report_row(name, "1000 entries", times, STATISTIC_MEDIAN);
    close_side(&large);
    close_side(&small);
}
