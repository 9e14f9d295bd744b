#include "tools/kiln/prebuild/builds.h"

#include "client/connection/client.h"
#include "tools/kiln/cli/command.h"

#include <poll.h>
#include <sys/ioctl.h>

#define CLEAR_LINE "\r\033[K"

enum {
    MAX_IN_FLIGHT = 512, /* This is enough to keep the most workers that a daemon can have busy. */
    MAX_FEATURES = 2,    /* A target id can name xnack and sramecc. */
    MAX_BAR_WIDTH = 40,
    REDRAW_MS = 500, /* The daemon's pulses end each wait, so this is less than their gap. */
    TOOLCHAIN_NOTICED_MS = 1100, /* The daemon notices a changed toolchain within this time. */
};

const struct build_outcome_row build_outcomes[BUILD_OUTCOME_COUNT] = {
    [BUILD_BUILT] = {"built", "built", true},
    [BUILD_CACHED] = {"cached", "cached", true},
    [BUILD_ALLOWED_FALLBACK] = {"allowed_fallback", "allowed fallback", true},
    [BUILD_FALLBACK] = {"fallback", "FALLBACK", false},
    [BUILD_FAILED] = {"failed", "FAILED", false},
    [BUILD_MISSING] = {"missing", "MISSING", false},
    [BUILD_NOT_KEPT] = {"not_kept", "NOT KEPT", false},
    [BUILD_NOT_SHARED] = {"not_shared", "NOT SHARED", false},
};

const struct codec build_result_codec =
    STRUCT_CODEC(struct build_result, MEMBER(struct build_result, key),
                 MEMBER(struct build_result, variant), MEMBER(struct build_result, compile_ms),
                 OPTIONAL(struct build_result, reason), MEMBER(struct build_result, log));

struct builds builds_list(const struct manifest *manifest)
{
    struct builds builds = {manifest, must_alloc(manifest->build_count * sizeof(struct build)), 0};
    for (size_t i = 0; i < manifest->kernel_count; i++) {
        const struct manifest_kernel *kernel = &manifest->kernels[i];
        STRINGS_FOR_EACH (arch, &kernel->targets)
            builds.items[builds.count++] = (struct build){kernel, arch, .outcome = BUILD_MISSING};
    }
    return builds;
}

static void clear_result(struct build *build)
{
    codec_clear(&build_result_codec, &build->result);
    key_list_clear(&build->keys);
}

void builds_clear(struct builds *builds)
{
    for (size_t i = 0; i < builds->count; i++)
        clear_result(&builds->items[i]);
    free(builds->items);
}

void build_reject(struct build *build, enum build_outcome outcome, const struct kiln_error *why)
{
    build->outcome = outcome;
    json_decref(build->result.reason);
    build->result.reason = error_to_json(why);
}

bool build_passes(const struct build *build)
{
    return build_outcomes[build->outcome].passes;
}

int build_exit_code(const struct build *build)
{
    struct kiln_error reason;
    error_from_json(&reason, build->result.reason);
    return build_passes(build) ? 0 : failure_class(reason.kind)->exit_code;
}

char *build_describe(const struct build *build)
{
    return must_format("%s: %s for %s", build_outcomes[build->outcome].word, build->kernel->label,
                       build->arch);
}

/* ---- Reading a result ---- */

static enum build_outcome classify(const struct build *build, const json_t *result)
{
    const char *status = json_get_string(result, "status");
    const char *cache = json_get_string(result, "cache");
    bool was_compiled = text_equals(cache, "miss") || text_equals(cache, "joined");
    bool may_fall_back = strings_contain(&build->kernel->fallback_targets, build->arch);
    if (text_equals(status, "ok"))
        return was_compiled ? BUILD_BUILT : BUILD_CACHED;
    if (text_equals(status, "fallback"))
        return may_fall_back ? BUILD_ALLOWED_FALLBACK : BUILD_FALLBACK;
    return BUILD_FAILED;
}

static enum kiln_class class_of(const json_t *reason)
{
    return failure_class_find(json_get_string(reason, "class"));
}

static void add_key(struct build *build, const char *hex)
{
    struct digest key;
    if (hex && digest_from_hex(hex, &key))
        key_list_add(&build->keys, &key);
}

/* Takes account of a rung that did not serve. The first rung that was not cached makes the
 * build missing. */
static void read_attempt(struct build *build, const json_t *attempt, bool result_falls_back)
{
    json_t *reason = json_object_get(attempt, "reason");
    enum kiln_class kind = class_of(reason);
    enum remembered remembered = failure_class(kind)->remembered;
    bool is_miss = kind == KILN_FROZEN || kind == KILN_NO_TOOLCHAIN;
    bool is_temporary = remembered == REMEMBERED_NEVER || remembered == REMEMBERED_BRIEFLY;

    if (is_miss && result_falls_back && build->outcome != BUILD_MISSING) {
        clear_result(build);
        build->outcome = BUILD_MISSING;
        build->result.reason = json_incref(reason);
    } else if (is_temporary && build->outcome == BUILD_ALLOWED_FALLBACK) {
        struct kiln_error why;
        error_from_json(&why, reason);
        error_prefix(&why, "such a failure is not remembered, so servers would try again");
        build_reject(build, BUILD_NOT_KEPT, &why);
    } else if (remembered == REMEMBERED_UNTIL_INPUTS_CHANGE) {
        /* A server whose bundle lacked this failure would compile the rung, or call it missing. */
        add_key(build, json_get_string(attempt, "key"));
    }
}

static void read_result(struct build *build, const json_t *result)
{
    clear_result(build);
    codec_read(&build_result_codec, result, &build->result, NULL);
    build->outcome = classify(build, result);

    bool falls_back = failure_class(class_of(build->result.reason))->falls_back;
    const json_t *attempts = json_object_get(result, "attempts");
    for (size_t i = 0; i < json_array_size(attempts); i++)
        read_attempt(build, json_array_get(attempts, i), falls_back);
    add_key(build, build->result.key);
    /* A server with no compiler learns of a GPU that the table lacks from this entry. */
    add_key(build, json_get_string(result, "probe_key"));
}

/* ---- Showing progress: a bar on a terminal, and plain lines in a log ---- */

struct progress {
    bool has_bar;
    size_t total, done;
    int64_t began_ms;
    int64_t expected_end_ms; /* This estimate is made anew whenever a build is done. */
};

/* Returns a text such as "3/8, 12 s left", which the caller frees. */
static char *describe_progress(const struct progress *progress)
{
    struct buffer text = {0};
    buffer_printf(&text, "%zu/%zu", progress->done, progress->total);
    if (progress->done == 0 || progress->done == progress->total)
        return text.text;
    int seconds = (int)MAX(1, (progress->expected_end_ms - clock_monotonic_ms() + 999) / 1000);
    if (seconds < 60)
        buffer_printf(&text, ", %d s left", seconds);
    else
        buffer_printf(&text, ", %d min %02d s left", seconds / 60, seconds % 60);
    return text.text;
}

static void draw_bar(const struct progress *progress)
{
    if (!progress->has_bar)
        return;
    AUTO_FREE char *figures = describe_progress(progress);
    /* The bar must fit the window, since a line that has wrapped cannot be drawn over. */
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    int room = window.ws_col ? window.ws_col - (int)strlen(figures) - 4 : MAX_BAR_WIDTH;
    size_t width = (size_t)MAX(0, MIN(MAX_BAR_WIDTH, room));
    char bar[MAX_BAR_WIDTH + 1] = "";
    memset(bar, '-', width);
    memset(bar, '#', width * progress->done / progress->total);
    fprintf(stderr, CLEAR_LINE "[%s] %s", bar, figures);
}

/* A log gets a line for each build, and a terminal only for those that fail. */
static void advance_progress(struct progress *progress, const struct build *build)
{
    progress->done++;
    int64_t spent_ms = clock_monotonic_ms() - progress->began_ms;
    progress->expected_end_ms =
        progress->began_ms + spent_ms * (int64_t)progress->total / (int64_t)progress->done;
    if (!progress->has_bar || !build_passes(build)) {
        AUTO_FREE char *figures = describe_progress(progress);
        AUTO_FREE char *what = build_describe(build);
        AUTO_FREE char *line = must_format("[%s] %s\n", figures, what);
        fputs(progress->has_bar ? CLEAR_LINE : "", stderr);
        text_print(stderr, line);
    }
    draw_bar(progress);
}

/* ---- Passes over the builds ---- */

enum pass_kind {
    PASS_CHECK,     /* Looks each build up in the foreground, where no hit is sent to the remote. */
    PASS_LOOK_UP,   /* Looks each build up. */
    PASS_COMPILE,   /* Compiles the missing builds whose targets name `features` features. */
    PASS_CONFIRM,   /* Looks up the builds that have passed, and counts those that are `lost`. */
    PASS_RECONFIRM, /* Does the same, but marks a lost build as not kept. */
};

struct pass {
    enum pass_kind kind;
    int features;
    size_t lost;
    struct progress progress;
};

static bool includes(const struct pass *pass, const struct build *build)
{
    if (pass->kind == PASS_CHECK || pass->kind == PASS_LOOK_UP)
        return true;
    if (pass->kind != PASS_COMPILE)
        return build_passes(build);
    int features = 0;
    for (const char *c = build->arch; *c; c++)
        features += *c == ':';
    return build->outcome == BUILD_MISSING && features == pass->features;
}

static bool submit(struct kiln_queue *queue, struct build *build, enum pass_kind kind,
                   struct kiln_error *error)
{
    json_auto_t *spec = json_copy(build->kernel->spec);
    json_object_del(spec, "wait_ms");
    json_object_set_new(spec, "arch", json_string(build->arch));
    json_object_set_new(spec, "background", json_boolean(kind != PASS_CHECK));
    json_object_set_new(spec, "cached_only", json_boolean(kind != PASS_COMPILE));
    AUTO_FREE char *text = must(json_dumps(spec, JSON_COMPACT));
    struct wire_frame request = client_spec_frame(text, build->kernel->folder);
    return queue_submit_frame(queue, &request, build, error);
}

static void on_result(struct pass *pass, struct build *build, const json_t *result)
{
    enum build_outcome before = build->outcome;
    command_warn_of_notice(json_get_string(result, "notice"));
    read_result(build, result);
    if (pass->kind == PASS_COMPILE)
        advance_progress(&pass->progress, build);
    if (pass->kind != PASS_CONFIRM && pass->kind != PASS_RECONFIRM)
        return;

    if (build->outcome == BUILD_CACHED)
        build->outcome = before;
    pass->lost += build->outcome == BUILD_MISSING;
    if (build->outcome == BUILD_MISSING && pass->kind == PASS_RECONFIRM) {
        struct kiln_error why;
        error_set(&why, KILN_FROZEN,
                  "it compiles, but the cache does not keep it: it uses __TIME__ or the like, its "
                  "files keep changing, or KILN_MAX_SIZE is too small for this manifest");
        build_reject(build, BUILD_NOT_KEPT, &why);
    }
}

static bool await_result(struct kiln_queue *queue, struct pass *pass, struct kiln_error *error)
{
    struct kiln_result *result = NULL;
    void *build = NULL;
    while (kiln_queue_take(queue, &result, &build, error)) {
        if (result) {
            on_result(pass, build, result_fields(result));
            kiln_result_free(result);
            return true;
        }
        struct pollfd readable = {.fd = kiln_queue_fd(queue), .events = POLLIN};
        if (poll(&readable, 1, REDRAW_MS) == 0)
            draw_bar(&pass->progress);
    }
    return false;
}

static void run_pass(struct pass *pass, struct builds *builds)
{
    struct kiln_error error;
    struct kiln_queue *queue = kiln_queue_open(command_client(), &error);
    bool ok = queue != NULL;
    for (size_t next = 0, in_flight = 0; ok && (next < builds->count || in_flight > 0);) {
        if (next == builds->count || in_flight == MAX_IN_FLIGHT) {
            ok = await_result(queue, pass, &error);
            in_flight--;
            continue;
        }
        struct build *build = &builds->items[next++];
        if (includes(pass, build)) {
            ok = submit(queue, build, pass->kind, &error);
            in_flight++;
        }
    }
    kiln_queue_close(queue);
    if (!ok && pass->progress.has_bar)
        fputs(CLEAR_LINE, stderr);
    command_require(ok, &error);
}

void builds_look_up(struct builds *builds, bool only_checks)
{
    struct pass pass = {.kind = only_checks ? PASS_CHECK : PASS_LOOK_UP};
    run_pass(&pass, builds);
    for (size_t i = 0; i < builds->count; i++) {
        const struct build *build = &builds->items[i];
        if (build_exit_code(build) == failure_class(KILN_BAD_SPEC)->exit_code) {
            struct kiln_error error;
            error_from_json(&error, build->result.reason);
            error_prefix(&error, "%s: kernels[%zu] (%.100s)", builds->manifest->path,
                         build->kernel->index, build->kernel->label);
            exit(command_fail(&error));
        }
    }
}

static void compile_and_confirm(struct builds *builds, struct pass *confirm)
{
    struct pass pass = {.kind = PASS_COMPILE, .progress.began_ms = clock_monotonic_ms()};
    struct progress *progress = &pass.progress;
    for (size_t i = 0; i < builds->count; i++)
        progress->total += builds->items[i].outcome == BUILD_MISSING;
    if (progress->total == 0)
        return;
    fprintf(stderr, "%zu to compile, %zu cached\n", progress->total,
            builds->count - progress->total);
    progress->has_bar = isatty(STDERR_FILENO) && !text_equals(getenv("TERM"), "dumb");
    draw_bar(progress);

    /* Targets with fewer features go first. Code for gfx942 also serves gfx942:xnack-, so if the
     * two were compiled together, a bundle's contents would depend on which one finished first. */
    for (; pass.features <= MAX_FEATURES; pass.features++)
        run_pass(&pass, builds);
    fputs(progress->has_bar ? CLEAR_LINE : "", stderr);
    run_pass(confirm, builds);
}

void builds_compile(struct builds *builds)
{
    struct pass confirm = {.kind = PASS_CONFIRM};
    compile_and_confirm(builds, &confirm);
    if (confirm.lost == 0)
        return;
    /* The daemon keeps nothing that was queued while the toolchain's files changed, even by a new
     * hard link. So the lost builds get one more try. */
    clock_sleep_ms(TOOLCHAIN_NOTICED_MS);
    compile_and_confirm(builds, &(struct pass){.kind = PASS_RECONFIRM});
}
