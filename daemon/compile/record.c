#include "daemon/compile/record.h"

#include "client/base/clock.h"
#include "client/base/fields.h"
#include "client/base/memory.h"
#include "client/base/text.h"
#include "client/error.h"
#include "daemon/recipe/method.h"
#include "daemon/recipe/workshop.h"
#include "daemon/worker/order.h"

#include <string.h>

enum {
    BRIEFLY_MS = 60000
};

static json_t *explain_death(const struct ending *ending, const char *log)
{
    struct kiln_error error = ending->error;
    const char *last_words = strstr(log, "LLVM ERROR: ");
    last_words = last_words ? last_words : strstr(log, "clang (LLVM option parsing): ");
    if (ending->kind != ENDING_CRASHED)
        return error_to_json(&error);
    if (strstr(log, "No space left on device") || strstr(log, "IO failure on output stream"))
        error_set(&error, KILN_IO_ERROR, "the compiler could not write its files; is /tmp full?");
    else if (strstr(log, "LLVM ERROR: out of memory") || strstr(log, "std::bad_alloc"))
        error_set(&error, KILN_OUT_OF_MEMORY, "the compiler ran out of memory");
    else if (last_words)
        error_set(&error, error.kind, "%s: %.*s", error.message, (int)strcspn(last_words, "\n"),
                  last_words);
    return error_to_json(&error);
}

static json_t *find_reason(const struct unit *unit, const struct survey *survey,
                           const struct ending *ending, const char *log)
{
    if (ending->kind != ENDING_ANSWERED)
        return explain_death(ending, log);
    if (!json_get_boolean(ending->answer, "compiled"))
        return method_for(unit)->diagnose(log, &unit->target, survey);
    if (json_array_size(json_object_get(ending->answer, "kernels")) > 0)
        return NULL;
    struct kiln_error error;
    error_set(&error, KILN_NO_KERNEL,
              "%s compiles, but holds no kernel; instantiate a template with --name, as in "
              "--name 'fill<float>'",
              unit->name);
    return error_to_json(&error);
}

json_t *record_report(const struct unit *unit, const struct survey *survey,
                      const struct ending *ending, const char *folder)
{
    AUTO_FREE char *log = workshop_collect_log(folder, json_get_string(ending->answer, "log"));
    json_t *report = json_pack("{s:o, s:s}", "log", text_to_json(log), "dialect",
                               survey->dialect == DIALECT_CUDA ? "cuda" : "hip");
    json_t *reason = find_reason(unit, survey, ending, log);
    static const char *const of_objects[] = {"kernels", "names", "code_object_version"};
    for (size_t i = 0; i < COUNT_OF(of_objects) && !reason; i++)
        json_object_set(report, of_objects[i], json_object_get(ending->answer, of_objects[i]));
    json_object_set_new(report, "reason", reason);
    return report;
}

/* The main file is in the first step of the key. What the compiler read must be that one. */
static void settle_main_file(const struct subject *subject, struct findings *findings)
{
    AUTO_FREE char *place = must_format("src/%s", subject->unit->name);
    const json_t *read = json_object_get(findings->files, place);
    if (subject->tells_time)
        findings->names_clock = true;
    if (read && !json_equal(read, json_object_get(subject->inputs, "source")))
        findings->complete = false;
    json_object_del(findings->files, place);
}

struct entry *record_entry(const struct subject *subject, json_t *report, struct ending *ending,
                           struct findings *findings)
{
    const struct unit *unit = subject->unit;
    struct entry *entry = entry_new();
    entry->inputs = json_incref(subject->inputs);
    entry->target = unit->target;
    entry->report = json_incref(report);
    entry->labels =
        json_pack("{s:s, s:s, s:s*, s:s, s:O*, s:s}", "kind", "kernel", "name", unit->name,
                  "family", unit->family, "variant", unit->variant, "params", unit->params,
                  "toolchain", toolchain_layout(findings->toolchain)->name);
    entry->compile_ms = ending->elapsed_ms;
    settle_main_file(subject, findings);
    findings_seal(findings, entry);
    if (!entry->failure) {
        entry->code = ending->data;
        ending->data = (struct blob){0};
    }
    if (failure_class(entry->failure)->remembered == REMEMBERED_BRIEFLY)
        entry->expires_ms = clock_monotonic_ms() + BRIEFLY_MS;
    if (ending->kind == ENDING_OUT_OF_TIME)
        entry->timeout_ms = ending->timeout_ms;
    return entry;
}

char *record_source(const struct unit *unit, const char *text, const json_t *order)
{
    const char *wrapper = json_get_string(order, "source");
    AUTO_FREE char *include =
        must_format("#include \"" VIEW_PREFIX "%s/%s\"", unit->folder ? "src" : "mem", unit->name);
    AUTO_FREE char *body = must_format("#line 1 \"%s\"\n%s", unit->name, text_skip_bom(text));
    return strstr(wrapper, include) ? must(text_replace(wrapper, include, body)) : must_copy(text);
}

void record_keep(struct cache *cache, struct entry *entry, const struct findings *findings,
                 const char *text)
{
    bool remembered =
        !entry->failure || failure_class(entry->failure)->remembered != REMEMBERED_NEVER;
    if (remembered && findings->complete)
        cache_put(cache, entry, &(struct attachments){findings->system, text, 0});
    else /* Those who joined the compile have yet to judge whether its outcome is theirs too. */
        cache_keep_system_facts(cache, &entry->system, findings->system);
}
