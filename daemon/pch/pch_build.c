/* The task that builds a precompiled header. */
#include "client/base/clock.h"
#include "client/base/fields.h"
#include "client/base/file.h"
#include "client/base/log.h"
#include "client/base/memory.h"
#include "client/error.h"
#include "daemon/pch/pch.h"
#include "daemon/pch/pch_trim.h"
#include "daemon/recipe/workshop.h"

#include <string.h>

enum {
    RETRY_AFTER_MS = 10 * 60 * 1000
};

struct build {
    struct task task;
    struct cache *cache;
    json_t *inputs;
    struct target target;
    json_t *roots;
};

static json_t *write_order(struct build *build, const char *folder)
{
    AUTO_FREE char *empty = workshop_empty_folder(folder);
    json_auto_t *early = json_pack("[s]", "early");
    json_auto_t *late = json_pack("[s]", "late");
    build->roots = json_pack("{s:s, s:s}", "early", empty, "late", empty);
    json_t *order = recipe_order(&build->target, json_get_string(build->inputs, "head"),
                                 json_object_get(build->inputs, "options"),
                                 &(struct survey){.early_roots = early, .late_roots = late},
                                 build->roots, toolchain_layout(build->task.toolchain), folder);
    /*
     * hipRTC hands over whatever the front end wrote, if it is asked for bitcode. The macro that
     * says so would reach every user of the header.
     */
    json_object_set_new(order, "bitcode", json_true());
    recipe_add_options(order, (const char *const[]){
                                  "-fgpu-rdc", "-U__CLANG_RDC__", "-Xclang", "-emit-pch", "-Xclang",
                                  "-fmodules-embed-all-files", "-Xclang", "-fno-pch-timestamp",
                                  "-Xclang", "-fpch-instantiate-templates", NULL});
    return order;
}

static struct entry *make_entry(struct build *build, const struct ending *ending,
                                struct findings *findings)
{
    const char *toolchain = toolchain_layout(build->task.toolchain)->name;
    struct digest digest = digest_of_bytes(ending->data.data, ending->data.size);
    struct entry *entry = entry_new();
    entry->inputs = json_incref(build->inputs);
    entry->target = build->target;
    entry->labels = json_pack("{s:s, s:s, s:s}", "kind", "pch", "name", "precompiled header",
                              "toolchain", toolchain);
    entry->report = json_pack("{s:o}", "digest", digest_to_json(&digest));
    entry->compile_ms = ending->elapsed_ms;
    findings_seal(findings, entry);
    return entry;
}

static bool write_file(struct build *build, const struct entry *entry, const struct ending *ending,
                       const struct findings *findings, struct kiln_error *error)
{
    const char *log = json_get_string(ending->answer, "log");
    if (ending->kind != ENDING_ANSWERED) {
        *error = ending->error;
        return false;
    }
    /* Those who used it would miss its warnings. */
    if (ending->data.size == 0 || (log && strstr(log, "warning: ")))
        return error_set(error, KILN_COMPILE_ERROR, "%.300s", log ? log : "");
    if (!findings->complete)
        return error_set(error, KILN_IO_ERROR, "its headers changed as it was built");
    if ((int64_t)ending->data.size > cache_max_bytes(build->cache) / 2)
        return error_set(error, KILN_TOO_LARGE, "it would take over half of KILN_MAX_SIZE");
    AUTO_FREE char *path = cache_pch_path(build->cache, &entry->key);
    return file_make_folder(cache_pch_folder(build->cache), error) &&
           file_replace(path, ending->data.data, ending->data.size, error);
}

static void keep(struct build *build, const char *folder, const struct ending *ending)
{
    struct findings findings;
    findings_init(&findings, build->roots, build->task.toolchain);
    findings_read_trace(&findings, folder);
    if (ending->data.size > 0 && pch_trim(ending->data.data, ending->data.size) == 0)
        log_line("this compiler's precompiled headers cannot be trimmed; they work, but slower");
    struct entry *entry = make_entry(build, ending, &findings);
    struct kiln_error error;
    /* A failure is kept in memory, so that not every compile tries again. */
    if (!write_file(build, entry, ending, &findings, &error)) {
        log_line("no precompiled header for %s: %s", build->target.id, error.message);
        entry->failure = error.kind;
        entry->expires_ms = clock_monotonic_ms() + RETRY_AFTER_MS;
    }
    struct attachments attachments = {findings.system, json_get_string(build->inputs, "head"),
                                      (int64_t)ending->data.size};
    cache_put(build->cache, entry, &attachments);
    entry_unref(entry);
    findings_clear(&findings);
}

static json_t *step(struct task *task, const char *folder, struct ending *last)
{
    struct build *build = (struct build *)task;
    if (last) {
        if (last->kind != ENDING_FAULT)
            keep(build, folder, last);
        return NULL;
    }
    struct entry *known = pch_find(build->cache, task->toolchain, build->inputs, &build->target);
    entry_unref(known);
    return !known && workshop_prepare(folder, NULL, NULL) ? write_order(build, folder) : NULL;
}

static void destroy(struct task *task)
{
    struct build *build = (struct build *)task;
    json_decref(build->inputs);
    json_decref(build->roots);
    free(build);
}

struct task *pch_task_new(struct cache *cache, struct toolchain *toolchain, json_t *inputs,
                          const struct target *target)
{
    static const struct task_type type = {.step = step, .destroy = destroy};
    json_auto_t *identity = json_pack("[O, I]", inputs, (json_int_t)(intptr_t)toolchain);
    struct build *build = must_alloc(sizeof *build);
    *build = (struct build){
        .task = {.type = &type, .toolchain = toolchain, .identity = digest_of_json(identity)},
        .cache = cache,
        .inputs = json_incref(inputs),
        .target = *target,
    };
    return &build->task;
}
