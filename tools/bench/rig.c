#include "tools/bench/rig.h"

#include "client/base/base.h"
#include "client/base/clock.h"
#include "client/base/paths.h"
#include "tools/bench/bench.h"
#include "tools/bench/process.h"

#include <sched.h>

enum {
    MAX_WORDS = 16,
    SETTLE_POLL_MS = 50,
};

static struct {
    char *scratch;
    struct kiln_client *client;
    json_t *toolchain;
} rig;

char *rig_scratch_path(const char *name)
{
    return must_format("%s/%s", rig.scratch, name);
}

char *rig_built_path(const char *name)
{
    return must(paths_installed(name));
}

char *rig_write(const char *name, const char *text)
{
    char *path = rig_scratch_path(name);
    AUTO_FREE char *folder = must(path_parent(path));
    struct kiln_error error;
    if (!file_make_folder(folder, &error) || !file_write(path, text, strlen(text), &error))
        bench_fail("%s", error.message);
    return path;
}

json_t *rig_command(const char *word, ...)
{
    AUTO_FREE char *program = rig_built_path("bin/kiln");
    const char *argv[MAX_WORDS + 1] = {program, word, "--json"};
    va_list words;
    va_start(words, word);
    for (size_t i = 3; i < MAX_WORDS && argv[i - 1]; i++)
        argv[i] = va_arg(words, const char *);
    va_end(words);

    struct process process = process_start("the kiln command", argv, (const char *const *)environ);
    json_t *answer = json_loadf(process.output, 0, NULL);
    process_finish(&process);
    return answer;
}

void rig_reset(void)
{
    AUTO_FREE char *cache = rig_scratch_path("cache");
    json_decref(rig_command("stop", NULL));
    file_remove_tree(cache);
}

void rig_settle(void)
{
    for (bool is_busy = true; is_busy;) {
        clock_sleep_ms(SETTLE_POLL_MS);
        json_auto_t *stats = rig_command("stats", NULL);
        is_busy = json_get_integer(stats, "queued") + json_get_integer(stats, "pch_building") > 0 ||
                  json_array_size(json_object_get(stats, "compiling")) > 0;
    }
}

static void close_rig(void)
{
    kiln_client_close(rig.client);
    rig_reset();
    file_remove_tree(rig.scratch);
}

/* Of the user's settings only the toolchain applies. */
static void isolate_settings(void)
{
    static const char *const dropped[] = {
        "KILN_AUTOSTART", "KILN_BUNDLES", "KILN_FORCE_REFERENCE", "KILN_FROZEN",
        "KILN_REMOTE",    "KILN_SOCKET",  "KILN_TEMPLATE_PATH",
    };
    for (size_t i = 0; i < COUNT_OF(dropped); i++)
        unsetenv(dropped[i]);
    AUTO_FREE char *cache = rig_scratch_path("cache");
    setenv("KILN_DIR", cache, true);
}

void rig_open(void)
{
    rig.scratch = rig_built_path("bench/run-XXXXXX");
    if (!mkdtemp(rig.scratch))
        bench_fail("cannot make %s: %s", rig.scratch, strerror(errno));
    isolate_settings();
    atexit(close_rig);

    struct kiln_error error;
    rig.client = kiln_client_open(NULL, &error);
    if (!rig.client)
        bench_fail("%s", error.message);
    json_auto_t *doctor = rig_command("doctor", NULL);
    rig.toolchain = json_incref(json_object_get(doctor, "toolchain"));
}

struct kiln_client *rig_client(void)
{
    return rig.client;
}

int rig_core_count(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

const json_t *rig_toolchain(void)
{
    return rig.toolchain;
}

void rig_check(struct kiln_result *result, const char *cache)
{
    struct kiln_error reason;
    if (kiln_result_reason(result, &reason))
        bench_fail("a request failed as %s: %s", kiln_class_name(reason.kind), reason.message);
    /* Parsing the reply takes longer than a hit, and would use up the next hit's time slice. */
    AUTO_FREE char *field = cache ? must_format("\"cache\":\"%s\"", cache) : NULL;
    if (field && !strstr(kiln_result_json(result), field))
        bench_fail("expected a %s, but got %s", cache, kiln_result_json(result));
}

struct kiln_result *rig_compile(const char *spec, const char *cache, int64_t *elapsed_ns)
{
    struct kiln_error error;
    int64_t start_ns = clock_monotonic_ns();
    struct kiln_result *result = kiln_compile(rig.client, spec, &error);
    if (elapsed_ns)
        *elapsed_ns = clock_monotonic_ns() - start_ns;
    if (!result)
        bench_fail("%s", error.message);
    rig_check(result, cache);
    return result;
}

int64_t rig_time_compile(const char *spec, const char *cache)
{
    int64_t elapsed_ns = 0;
    kiln_result_free(rig_compile(spec, cache, &elapsed_ns));
    return elapsed_ns;
}

static int64_t time_hit(void *spec)
{
    return rig_time_compile(spec, "hit");
}

struct contender rig_hit_contender(char *spec, int repeats)
{
    return (struct contender){time_hit, spec, repeats};
}
