#include "daemon/request/verdict.h"

#include "client/base/fields.h"
#include "client/base/memory.h"
#include "client/base/text.h"
#include "client/error.h"
#include "daemon/worker/order.h"

#include <sys/param.h>

/* These are in every result, so that a reader needs no test for them. */
static json_t *blank_fields(const char *arch)
{
    return json_pack("{s:s, s:s, s:n, s:s?, s:n, s:[], s:s, s:i}", "status", "error", "cache",
                     "miss", "key", "arch", arch, "variant", "kernels", "log", "", "compile_ms", 0);
}

/* A result has one `notice`, which holds them all. */
static void join_notices(struct verdict *verdict)
{
    if (json_object_size(verdict->notices) == 0)
        return;
    AUTO_FREE char *text = NULL;
    size_t size = 0;
    FILE *stream = must(open_memstream(&text, &size));
    const char *notice = NULL;
    json_t *unused = NULL;
    json_object_foreach (verdict->notices, notice, unused)
        fprintf(stream, "%s%s", ftell(stream) > 0 ? "; also, " : "", notice);
    fclose(stream);
    json_object_set_new(verdict->fields, "notice", text_to_json(text));
}

void verdict_init(struct verdict *verdict, const struct spec *spec, const struct context *context)
{
    *verdict = (struct verdict){
        .spec = spec, .fields = blank_fields(spec->target.id), .notices = json_object()};
    json_object_set(verdict->fields, "reason", spec->ladder.passed_over);
    if (context->notice)
        json_object_set_new_nocheck(verdict->notices, context->notice, json_true());
    json_object_update(verdict->notices, spec->ladder.notices);
    join_notices(verdict);
    json_object_set(verdict->fields, "verbatim", spec->verbatim ? json_true() : NULL);
}

void verdict_clear(struct verdict *verdict)
{
    json_decref(verdict->fields);
    json_decref(verdict->notices);
    entry_unref(verdict->served);
    free(verdict->bundle_problem);
}

void verdict_add_notice(struct verdict *verdict, const struct kiln_error *problem)
{
    json_object_set_new_nocheck(verdict->notices, problem->message, json_true());
    join_notices(verdict);
}

void verdict_suspect_bundle(struct verdict *verdict, const struct kiln_error *problem)
{
    verdict_add_notice(verdict, problem);
    free(verdict->bundle_problem);
    verdict->bundle_problem = must_copy(problem->message);
}

static json_t *explain_absence(const struct verdict *verdict, struct kiln_error error)
{
    if (verdict->bundle_problem && (error.kind == KILN_FROZEN || error.kind == KILN_NO_TOOLCHAIN))
        error_set(&error, error.kind, "it is not cached and cannot be compiled; %s",
                  verdict->bundle_problem);
    return error_to_json(&error);
}

static void replace_root(char **text, const char *root, const char *folder)
{
    AUTO_FREE char *seen = must_format(VIEW_PREFIX "%s/", root);
    AUTO_FREE char *real = must_format("%s%s", folder, *folder ? "/" : "");
    AUTO_FREE char *before = *text;
    *text = must(text_replace(before, seen, real));
}

/* An entry holds paths as the compiler saw them, and is read by people whose folders differ. */
static json_t *with_real_paths(const char *seen, const struct subject *subject)
{
    AUTO_FREE char *text = must_copy(seen);
    replace_root(&text, "mem", "");
    replace_root(&text, "shims", "<shims>");
    replace_root(&text, "hip", "<rocm>");
    replace_root(&text, "clang", "<clang>");
    replace_root(&text, "cuda", "<cuda>");
    replace_root(&text, "cccl", "<cccl>");
    replace_root(&text, "kiln", "<shims>/kiln");
    const char *root = NULL;
    json_t *folder = NULL;
    json_object_foreach (subject->roots, root, folder)
        replace_root(&text, root, json_string_value(folder));
    return text_to_json(text);
}

static json_t *reason_with_real_paths(const json_t *seen, const struct subject *subject)
{
    json_t *reason = json_object();
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *)seen, name, value) {
        const char *text = json_string_value(value);
        json_object_set_new(reason, name,
                            text ? with_real_paths(text, subject) : json_incref(value));
    }
    return reason;
}

static bool holds_kernel(const json_t *report, const char *name)
{
    size_t index = 0;
    json_t *kernel = NULL;
    json_array_foreach (json_object_get(report, "kernels"), index, kernel) {
        if (text_equals(json_get_string(kernel, "name"), name) ||
            text_equals(json_get_string(kernel, "symbol"), name))
            return true;
    }
    return json_object_get(json_object_get(report, "names"), name) != NULL;
}

static bool holds_kernels(const struct entry *entry, const json_t *names, struct kiln_error *error)
{
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (!holds_kernel(entry->report, name))
            return error_set(error, KILN_NO_KERNEL, "%s has no kernel '%s'",
                             json_get_string(entry->labels, "name"), name);
    }
    return true;
}

static json_t *find_failure(const struct verdict *verdict, const struct rung *rung,
                            const struct subject *subject, const struct outcome *outcome)
{
    const struct entry *entry = outcome->entry;
    if (!entry)
        return explain_absence(verdict, outcome->error);
    if (entry->failure)
        return reason_with_real_paths(json_object_get(entry->report, "reason"), subject);
    struct kiln_error error;
    bool complete = holds_kernels(entry, verdict->spec->kernels, &error) &&
                    holds_kernels(entry, json_object_get(rung->plan, "kernels"), &error);
    return complete ? NULL : error_to_json(&error);
}

static void describe_entry(json_t *fields, const struct entry *entry)
{
    json_object_set_new(fields, "key", digest_to_json(&entry->key));
    json_object_set(fields, "toolchain", json_object_get(entry->labels, "toolchain"));
    json_object_set(fields, "dialect", json_object_get(entry->report, "dialect"));
    json_object_set_new(fields, "compile_ms", json_integer(entry->compile_ms));
}

static void append_log(json_t *fields, const struct entry *entry, const struct subject *subject)
{
    const char *seen = json_get_string(entry->report, "log");
    if (!seen || !*seen)
        return;
    json_auto_t *log = with_real_paths(seen, subject);
    json_object_set_new(fields, "log",
                        json_pack("s+", json_get_string(fields, "log"), json_string_value(log)));
}

static void serve(struct verdict *verdict, const struct rung *rung, const struct outcome *outcome)
{
    json_t *fields = verdict->fields;
    const char *status = json_object_get(fields, "reason") ? "fallback" : "ok";
    json_object_set_new(fields, "status", json_string(status));
    json_object_set_new(fields, "variant", json_string(rung->unit->variant));
    json_object_set(fields, "plan", rung->plan);
    if (!outcome)
        return;
    const json_t *report = outcome->entry->report;
    verdict->served = entry_ref(outcome->entry);
    describe_entry(fields, outcome->entry);
    json_object_set(fields, "kernels", json_object_get(report, "kernels"));
    json_object_set(fields, "code_object_version", json_object_get(report, "code_object_version"));
    if (json_object_size(json_object_get(report, "names")) > 0)
        json_object_set(fields, "names", json_object_get(report, "names"));
    if (outcome->used_pch)
        json_object_set_new(fields, "pch", json_true());
}

/* The first failure is the reason, unless a later one is a mistake or a fault: those never hide. */
static void note_failure(struct verdict *verdict, const struct rung *rung,
                         const struct entry *entry, json_t *failure, enum kiln_class kind)
{
    json_t *fields = verdict->fields;
    if (!json_object_get(fields, "reason") || !failure_class(kind)->falls_back) {
        json_object_set(fields, "reason", failure);
        json_object_set_new(fields, "variant", json_string(rung->unit->variant));
        if (entry)
            describe_entry(fields, entry);
    }
    if (!json_object_get(fields, "attempts"))
        json_object_set_new(fields, "attempts", json_array());
    json_array_append_new(json_object_get(fields, "attempts"),
                          json_pack("{s:s, s:o?, s:O}", "variant", rung->unit->variant, "key",
                                    entry ? digest_to_json(&entry->key) : NULL, "reason", failure));
}

enum kiln_class verdict_add_rung(struct verdict *verdict, size_t rung,
                                 const struct subject *subject, const struct outcome *outcome)
{
    const struct rung *tried = &verdict->spec->ladder.rungs[rung];
    json_auto_t *failure = find_failure(verdict, tried, subject, outcome);
    enum kiln_class kind = failure_class_find(json_get_string(failure, "class"));
    verdict->tier = MAX(verdict->tier, outcome->tier);
    if (outcome->entry)
        append_log(verdict->fields, outcome->entry, subject);
    if (failure)
        note_failure(verdict, tried, outcome->entry, failure, kind);
    else
        serve(verdict, tried, outcome);
    return kind;
}

struct reply *verdict_reply(struct verdict *verdict)
{
    json_object_set_new(verdict->fields, "cache", json_string(tier_name(verdict->tier)));
    return reply_new(verdict->fields, verdict->tier, verdict->served);
}

struct reply *verdict_for_cpu(struct verdict *verdict)
{
    const struct ladder *ladder = &verdict->spec->ladder;
    serve(verdict, &ladder->rungs[ladder->count - 1], NULL);
    return verdict_reply(verdict);
}

struct reply *verdict_refusal(const struct kiln_error *error)
{
    json_auto_t *fields = blank_fields(NULL);
    json_object_set_new(fields, "reason", error_to_json(error));
    return reply_new(fields, TIER_MISS, NULL);
}
