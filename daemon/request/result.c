#include "daemon/request/result.h"

static const struct codec attempt_codec =
    STRUCT_CODEC(struct attempt, MEMBER(struct attempt, variant), MEMBER(struct attempt, key),
                 MEMBER_AS(struct attempt, reason, &reason_codec));
static const struct codec attempts_codec = LIST_CODEC(&attempt_codec);

void result_begin(struct result *result, const struct spec *spec, const struct context *context)
{
    result->spec = spec;
    if (spec->ladder.passed_over.kind != KILN_CLASS_NONE)
        reason_set(&result->reason, &spec->ladder.passed_over);
    if (context->notice)
        map_set(&result->notices, context->notice, NULL);
    map_set_all(&result->notices, &spec->ladder.notices);
}

void result_clear(struct result *result)
{
    codec_clear(&attempts_codec, &result->attempts);
    codec_clear(&reason_codec, &result->reason);
    map_clear(&result->notices);
    entry_unref(result->entry);
    free(result->log.text);
    free(result->bundle_problem);
    free(result->probe_key);
}

void result_warn(struct result *result, const struct kiln_error *problem)
{
    result->pieces++;
    map_set(&result->notices, problem->message, NULL);
}

void result_warn_of_bundle(struct result *result, const struct kiln_error *problem)
{
    result_warn(result, problem);
    free(result->bundle_problem);
    result->bundle_problem = must_copy(problem->message);
}

static void replace_root(char **text, const char *root, const char *folder)
{
    AUTO_FREE char *seen = must_format(VIEW_PREFIX "%s/", root);
    AUTO_FREE char *real = must_format("%s%s", folder, *folder ? "/" : "");
    AUTO_FREE char *before = *text;
    *text = must(text_replace(before, seen, real));
}

/* An entry holds paths as the compiler saw them, because it serves people whose folders differ.
 * Returns the text with this request's paths. The caller frees it. */
static char *with_real_paths(const char *seen, const struct request_key *key)
{
    static const char *const own_roots[][2] = {
        {"mem", ""},        {"shims", "<shims>"}, {"hip", "<rocm>"}, {"clang", "<clang>"},
        {"cuda", "<cuda>"}, {"cccl", "<cccl>"},   {"crt", "<cuda>"},
    };
    char *text = must_copy(seen);
    if (!text || !strstr(text, VIEW_PREFIX))
        return text;
    for (size_t i = 0; i < COUNT_OF(own_roots); i++)
        replace_root(&text, own_roots[i][0], own_roots[i][1]);
    MAP_FOR_EACH (root, &key->roots)
        replace_root(&text, root->key, root->value);
    return text;
}

static bool holds_kernel(const struct report *report, const char *name)
{
    for (size_t i = 0; i < report->kernels.count; i++) {
        const struct kernel_info *kernel = &report->kernels.items[i];
        if (text_equals(kernel->name, name) || text_equals(kernel->symbol, name))
            return true;
    }
    return map_find(&report->names, name) != NULL;
}

static bool check_kernels(const struct entry *entry, const struct strings *names,
                          struct kiln_error *error)
{
    STRINGS_FOR_EACH (name, names) {
        if (!holds_kernel(&entry->report, name))
            return error_set(error, KILN_NO_KERNEL, "%s has no kernel '%s'", entry->labels.name,
                             name);
    }
    return true;
}

/* Returns why an outcome cannot serve its rung. The reason has no class if it can. */
static struct reason find_failure(const struct result *result, const struct rung *rung,
                                  const struct request_key *key, const struct outcome *outcome)
{
    const struct entry *entry = outcome->entry;
    if (entry && entry_failure(entry)) {
        const struct reason *stored = &entry->report.reason;
        return (struct reason){stored->class, with_real_paths(stored->message, key),
                               with_real_paths(stored->file, key), stored->line};
    }
    struct reason reason = {0};
    struct kiln_error error = outcome->error;
    if (entry && check_kernels(entry, &result->spec->kernels, &error) &&
        check_kernels(entry, &rung->kernels, &error))
        return reason;
    if (result->bundle_problem && (error.kind == KILN_FROZEN || error.kind == KILN_NO_TOOLCHAIN))
        error_set(&error, error.kind, "it is not cached and cannot be compiled; %s",
                  result->bundle_problem);
    reason_set(&reason, &error);
    return reason;
}

static void set_rung(struct result *result, const struct rung *rung, struct entry *entry)
{
    result->rung = rung;
    if (!entry)
        return;
    entry_unref(result->entry);
    result->entry = entry_ref(entry);
}

/* Takes the failure over. */
static void add_attempt(struct result *result, const struct rung *rung, struct entry *entry,
                        struct reason failure)
{
    /* The first failure is the reason, unless a later one is of a class that must not be hidden. */
    if (!result->reason.class || !failure_class(failure.class)->falls_back) {
        codec_clear(&reason_codec, &result->reason);
        codec_copy(&reason_codec, &failure, &result->reason);
        set_rung(result, rung, entry);
    }
    char *key = entry ? must_copy(digest_to_hex(&entry->key).text) : NULL;
    struct attempt attempt = {must_copy(rung->unit->variant), key, failure};
    APPEND(result->attempts.items, result->attempts.count, attempt);
}

/* Names only the first such parameter, since a source may have thousands of kernels. */
static void warn_of_unknown_type(struct result *result, const struct kernel_list *kernels)
{
    for (size_t i = 0; i < kernels->count; i++) {
        const struct kernel_info *kernel = &kernels->items[i];
        for (size_t j = 0; j < kernel->args.count; j++) {
            if (!text_equals(kernel->args.items[j].type, ARGUMENT_UNKNOWN))
                continue;
            struct kiln_error notice;
            error_set(&notice, KILN_CLASS_NONE,
                      "some parameters' types are unknown, starting with argument %zu of %s, so "
                      "tensors and typed scalars are passed to them unchecked; see \"Parameter "
                      "types\" in docs/specs.md",
                      j, kernel->name);
            result_warn(result, &notice);
            return;
        }
    }
}

enum kiln_class result_add_rung(struct result *result, const struct rung *rung,
                                const struct request_key *key, const struct outcome *outcome)
{
    result->pieces++;
    result->origin = MAX(result->origin, outcome->origin);
    AUTO_FREE char *log = outcome->entry ? with_real_paths(outcome->entry->report.log, key) : NULL;
    if (log)
        buffer_add(&result->log, log, strlen(log));

    struct reason failure = find_failure(result, rung, key, outcome);
    if (failure.class) {
        add_attempt(result, rung, outcome->entry, failure);
        return failure.class;
    }
    set_rung(result, rung, outcome->entry);
    if (outcome->entry)
        warn_of_unknown_type(result, &outcome->entry->report.kernels);
    result->serves = true;
    result->used_pch = outcome->used_pch;
    return KILN_CLASS_NONE;
}

char *result_notice(const struct result *result)
{
    struct buffer joined = {0};
    MAP_FOR_EACH (notice, &result->notices)
        buffer_printf(&joined, "%s%s", joined.size > 0 ? "; also, " : "", notice->key);
    return joined.text;
}

/* A result as a client reads it. It borrows all that it points to. */
struct fields {
    char *status, *cache, *key, *arch, *variant, *log, *notice, *toolchain, *dialect;
    struct kernel_list kernels;
    struct string_map names;
    struct strings ptx;
    struct reason reason;
    int64_t compile_ms, code_object_version;
    json_t *plan;
    bool pch;
};

/* Members that are not optional are in every result, so that a reader needs no test for them. */
#define ALWAYS(NAME) MEMBER(struct fields, NAME)
#define IF_SET(NAME) OPTIONAL(struct fields, NAME)
static const struct codec fields_codec =
    STRUCT_CODEC(struct fields, ALWAYS(status), ALWAYS(cache), ALWAYS(key), ALWAYS(arch),
                 ALWAYS(variant), MEMBER_AS(struct fields, kernels, &kernel_list_codec),
                 ALWAYS(log), ALWAYS(compile_ms), OPTIONAL_AS(struct fields, reason, &reason_codec),
                 IF_SET(notice), IF_SET(plan), IF_SET(toolchain), IF_SET(dialect),
                 IF_SET(code_object_version), IF_SET(names), IF_SET(ptx), IF_SET(pch));

static enum kiln_status find_status(const struct result *result)
{
    if (!result->serves)
        return KILN_ERROR;
    return result->reason.class ? KILN_FALLBACK : KILN_OK;
}

static json_t *write_fields(const struct result *result)
{
    static const char *const status_names[] = {
        [KILN_OK] = "ok", [KILN_FALLBACK] = "fallback", [KILN_ERROR] = "error"};
    const struct entry *entry = result->entry;
    struct digest_hex key = digest_to_hex(entry ? &entry->key : &(struct digest){0});
    AUTO_FREE char *notice = result_notice(result);
    struct fields fields = {
        .status = (char *)status_names[find_status(result)],
        .cache = (char *)origin_names[result->origin],
        .arch = result->spec ? (char *)result->spec->target.id : NULL,
        .variant = result->rung ? result->rung->unit->variant : NULL,
        .log = result->log.text ? result->log.text : (char *)"",
        .notice = notice,
        .reason = result->reason,
        .plan = result->serves ? result->rung->plan : NULL,
        .pch = result->used_pch,
    };
    if (entry) {
        fields.key = key.text;
        fields.toolchain = entry->labels.toolchain;
        fields.dialect = entry->report.dialect;
        fields.compile_ms = entry->compile_ms;
    }
    if (entry && result->serves) {
        /* A build loads no kernel by name, and may have thousands. */
        if (!result->spec->form || !result->spec->form->is_build_step)
            fields.kernels = entry->report.kernels;
        fields.names = entry->report.names;
        fields.ptx = entry->report.ptx;
        fields.code_object_version = entry->report.code_object_version;
    }
    return codec_write(&fields_codec, &fields);
}

/* The code is sent as raw bytes. An entry's other parts are texts, which go into `parts`. */
static void add_text_parts(json_t *fields, const struct entry *entry)
{
    json_auto_t *parts = json_object();
    for (size_t i = 0; i < entry->parts.count; i++) {
        const struct entry_part *part = &entry->parts.items[i];
        if (part->data && !text_equals(part->name, ENTRY_PART_CODE))
            json_object_set_new(parts, part->name, json_stringn(part->data, (size_t)part->size));
    }
    if (json_object_size(parts) > 0)
        json_object_set(fields, "parts", parts);
}

struct reply *result_reply(const struct result *result)
{
    const struct spec_form *form = result->spec ? result->spec->form : NULL;
    json_auto_t *json = write_fields(result);
    if (result->attempts.count > 0)
        json_object_set_new(json, "attempts", codec_write(&attempts_codec, &result->attempts));
    if (result->probe_key)
        json_object_set_new(json, "probe_key", json_string(result->probe_key));
    if (form)
        json_object_set_new(json, form->field, json_true());
    if (result->entry)
        add_text_parts(json, result->entry);

    struct reply *reply = reply_new(json);
    reply->status = find_status(result);
    reply->reason = result->reason.class;
    reply->origin = result->origin;
    reply->is_probe = result->entry && result->entry->kind == ENTRY_PROBE;
    reply->is_for_drop_in = form && !form->is_build_step;
    reply->entry = result->serves && result->entry ? entry_ref(result->entry) : NULL;
    return reply;
}

struct reply *result_lease(void)
{
    struct reason reason = {KILN_PENDING, .message = (char *)"it is for this client to compile"};
    json_auto_t *json = write_fields(&(struct result){.origin = ORIGIN_COMPILE, .reason = reason});
    json_object_set_new(json, "lease", json_true());
    struct reply *reply = reply_new(json);
    reply->status = KILN_ERROR;
    return reply;
}

struct reply *result_refusal(const struct kiln_error *error)
{
    struct reason reason = {error->kind, .message = (char *)error->message};
    return result_reply(&(struct result){.origin = ORIGIN_COMPILE, .reason = reason});
}
