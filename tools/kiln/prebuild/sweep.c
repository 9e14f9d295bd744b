#include "tools/kiln/prebuild/sweep.h"

#include "client/base/base.h"
#include "client/base/clock.h"
#include "client/connection/client.h"
#include "client/protocol/result.h"
#include "tools/kiln/cli/command.h"
#include "tools/kiln/prebuild/progress.h"

#include <poll.h>

enum {
    MAX_IN_FLIGHT = 512, /* Enough for the daemon's most workers. */
    MOST_FEATURES = 2,
    TICK_MS = 500, /* Less than the time between two pulses, each of which ends a wait. */
    TOOLCHAIN_NOTICED_MS = 1100 /* See cache/keys/watch.h. */
};

struct pass {
    bool cached_only;
    bool only_checks; /* It is not in the background, where a hit would be sent to the remote. */
    bool (*wants)(const struct pass *pass, const struct build *build);
    void (*on_result)(struct pass *pass, struct build *build, const json_t *result);
    int features;  /* For `wants`. */
    size_t lapsed; /* Builds that had passed, and are missing now. */
    struct progress *progress;
};

static bool submit(struct kiln_queue *queue, struct build *build, const struct pass *pass,
                   struct kiln_error *error)
{
    json_auto_t *spec = json_copy(build->kernel->spec);
    json_object_del(spec, "wait_ms");
    json_object_update_new(spec, json_pack("{s:s, s:b, s:b}", "arch", build->arch, "background",
                                           !pass->only_checks, "cached_only", pass->cached_only));
    AUTO_FREE char *text = must(json_dumps(spec, JSON_COMPACT));
    struct wire_frame request = client_spec_frame(text, json_string_value(build->kernel->folder));
    return queue_submit_frame(queue, &request, build, error);
}

static bool take_one(struct kiln_queue *queue, struct pass *pass, struct kiln_error *error)
{
    struct kiln_result *result = NULL;
    void *build = NULL;
    while (kiln_queue_take(queue, &result, &build, error)) {
        if (result) {
            command_warn_of_notice(json_get_string(result_fields(result), "notice"));
            pass->on_result(pass, build, result_fields(result));
            kiln_result_free(result);
            return true;
        }
        struct pollfd readable = {.fd = kiln_queue_fd(queue), .events = POLLIN};
        if (poll(&readable, 1, TICK_MS) == 0 && pass->progress)
            progress_tick(pass->progress);
    }
    return false;
}

static bool run_pass(struct pass *pass, struct build *builds, size_t count,
                     struct kiln_error *error)
{
    struct kiln_queue *queue = kiln_queue_open(command_client(), error);
    bool well = queue != NULL;
    for (size_t next = 0, in_flight = 0; well && (next < count || in_flight > 0);) {
        if (next == count || in_flight == MAX_IN_FLIGHT) {
            well = take_one(queue, pass, error);
            in_flight--;
            continue;
        }
        struct build *build = &builds[next++];
        if (!pass->wants || pass->wants(pass, build)) {
            well = submit(queue, build, pass, error);
            in_flight++;
        }
    }
    kiln_queue_close(queue);
    return well;
}

static void on_surveyed(struct pass *pass, struct build *build, const json_t *result)
{
    (void)pass;
    build_take_result(build, result);
}

bool sweep_survey(const struct manifest *manifest, struct build *builds, bool only_checks,
                  struct kiln_error *error)
{
    struct pass pass = {.cached_only = true, .only_checks = only_checks, .on_result = on_surveyed};
    if (!run_pass(&pass, builds, manifest->builds, error))
        return false;
    for (const struct build *build = builds; build < builds + manifest->builds; build++) {
        if (build_exit_code(build) == failure_class(KILN_BAD_SPEC)->exit_code &&
            build_reason(build, error))
            return error_prefix(error, "%s: kernels[%zu] (%.100s)", manifest->path,
                                build->kernel->index, json_string_value(build->kernel->label));
    }
    return true;
}

static bool is_due(const struct pass *pass, const struct build *build)
{
    int features = 0;
    for (const char *colon = strchr(build->arch, ':'); colon; colon = strchr(colon + 1, ':'))
        features++;
    return build->outcome == BUILD_MISSING && features == pass->features;
}

static void on_compiled(struct pass *pass, struct build *build, const json_t *result)
{
    build_take_result(build, result);
    AUTO_FREE char *what = must_format("%s: %s for %s", build_outcomes[build->outcome].word,
                                       json_string_value(build->kernel->label), build->arch);
    progress_advance(pass->progress, what, build_passes(build));
}

static bool has_passed(const struct pass *pass, const struct build *build)
{
    (void)pass;
    return build_passes(build);
}

static void on_confirmed(struct pass *pass, struct build *build, const json_t *result)
{
    enum build_outcome before = build->outcome;
    build_take_result(build, result);
    if (build->outcome == BUILD_CACHED)
        build->outcome = before;
    pass->lapsed += build->outcome == BUILD_MISSING;
}

static void on_reconfirmed(struct pass *pass, struct build *build, const json_t *result)
{
    on_confirmed(pass, build, result);
    if (build->outcome != BUILD_MISSING)
        return;
    struct kiln_error why;
    error_set(&why, KILN_FROZEN,
              "it compiles, but the cache does not keep it: it uses __TIME__ or the like, its "
              "files keep changing, or KILN_MAX_SIZE is too small for this manifest");
    build_reject(build, BUILD_NOT_KEPT, &why);
}

static bool compile_and_confirm(struct pass *confirm, struct build *builds, size_t count,
                                struct kiln_error *error)
{
    size_t missing = 0;
    for (size_t i = 0; i < count; i++)
        missing += builds[i].outcome == BUILD_MISSING;
    if (missing == 0)
        return true;

    struct progress progress;
    progress_begin(&progress, missing, count - missing);
    struct pass compile = {.wants = is_due, .on_result = on_compiled, .progress = &progress};
    bool well = true;
    /* Code for gfx942 serves gfx942:xnack-, so in a race of the two a bundle would vary. */
    for (; well && compile.features <= MOST_FEATURES; compile.features++)
        well = run_pass(&compile, builds, count, error);
    progress_end(&progress);
    return well && run_pass(confirm, builds, count, error);
}

bool sweep_compile(const struct manifest *manifest, struct build *builds, struct kiln_error *error)
{
    struct pass confirm = {.cached_only = true, .wants = has_passed, .on_result = on_confirmed};
    if (!compile_and_confirm(&confirm, builds, manifest->builds, error))
        return false;
    if (confirm.lapsed == 0)
        return true;
    /* Even a new hard link to the toolchain keeps all that was queued then out of the cache. */
    clock_sleep_ms(TOOLCHAIN_NOTICED_MS);
    confirm.on_result = on_reconfirmed;
    return compile_and_confirm(&confirm, builds, manifest->builds, error);
}
