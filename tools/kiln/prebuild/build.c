#include "tools/kiln/prebuild/build.h"

#include "client/base/base.h"

const struct build_outcome_row build_outcomes[BUILD_OUTCOME_COUNT] = {
    [BUILD_BUILT] = {"built", "built", true},
    [BUILD_CACHED] = {"cached", "cached", true},
    [BUILD_ALLOWED_FALLBACK] = {"allowed_fallback", "allowed fallback", true},
    [BUILD_FALLBACK] = {"fallback", "FALLBACK", false},
    [BUILD_FAILED] = {"failed", "FAILED", false},
    [BUILD_MISSING] = {"missing", "MISSING", false},
    [BUILD_NOT_KEPT] = {"not_kept", "NOT KEPT", false},
};

struct build *builds_new(const struct manifest *manifest)
{
    struct build *builds = must_alloc(manifest->builds * sizeof *builds);
    struct build *next = builds;
    for (size_t i = 0; i < manifest->count; i++) {
        const struct manifest_kernel *kernel = &manifest->kernels[i];
        for (size_t j = 0; j < json_array_size(kernel->targets); j++) {
            const char *arch = json_string_value(json_array_get(kernel->targets, j));
            *next++ = (struct build){kernel, arch, .outcome = BUILD_MISSING};
        }
    }
    return builds;
}

void builds_free(struct build *builds, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        json_decref(builds[i].result);
        json_decref(builds[i].keys);
    }
    free(builds);
}

static enum kiln_class class_of(const json_t *attempt)
{
    return failure_class_find(json_get_string(json_object_get(attempt, "reason"), "class"));
}

static bool is_miss(enum kiln_class kind)
{
    return kind == KILN_FROZEN || kind == KILN_NO_TOOLCHAIN;
}

static bool is_fleeting(enum kiln_class kind)
{
    enum remembered remembered = failure_class(kind)->remembered;
    return remembered == REMEMBERED_NEVER || remembered == REMEMBERED_BRIEFLY;
}

static json_t *find_attempt(const json_t *result, bool (*matches)(enum kiln_class))
{
    size_t index = 0;
    json_t *attempt = NULL;
    json_array_foreach (json_object_get(result, "attempts"), index, attempt) {
        if (matches(class_of(attempt)))
            return attempt;
    }
    return NULL;
}

/* Without the failures of the higher rungs, a server would compile them or call them missing. */
static json_t *list_keys(const json_t *result)
{
    json_t *keys = json_array();
    size_t index = 0;
    json_t *attempt = NULL;
    json_array_foreach (json_object_get(result, "attempts"), index, attempt) {
        bool lasts = failure_class(class_of(attempt))->remembered == REMEMBERED_UNTIL_INPUTS_CHANGE;
        if (lasts && json_get_string(attempt, "key"))
            json_array_append(keys, json_object_get(attempt, "key"));
    }
    if (json_get_string(result, "key"))
        json_array_append(keys, json_object_get(result, "key"));
    return keys;
}

static enum build_outcome classify(const struct build *build, const json_t *result)
{
    const char *status = json_get_string(result, "status");
    const char *cache = json_get_string(result, "cache");
    if (text_equals(status, "ok"))
        return text_equals(cache, "miss") || text_equals(cache, "joined") ? BUILD_BUILT
                                                                          : BUILD_CACHED;
    if (!text_equals(status, "fallback"))
        return BUILD_FAILED;
    return json_array_has_string(build->kernel->fallible, build->arch) ? BUILD_ALLOWED_FALLBACK
                                                                       : BUILD_FALLBACK;
}

void build_take_result(struct build *build, const json_t *result)
{
    static const char *const shown[] = {"key", "variant", "compile_ms", "reason", "log"};
    json_decref(build->result);
    json_decref(build->keys);
    build->result = json_object();
    build->keys = list_keys(result);
    build->outcome = classify(build, result);

    const json_t *missing = find_attempt(result, is_miss);
    if (missing && failure_class(class_of(result))->falls_back) {
        build->outcome = BUILD_MISSING;
        json_object_set(build->result, "reason", json_object_get(missing, "reason"));
        return;
    }
    for (size_t i = 0; i < COUNT_OF(shown); i++)
        json_object_set(build->result, shown[i], json_object_get(result, shown[i]));

    const json_t *fleeting = find_attempt(result, is_fleeting);
    if (fleeting && build->outcome == BUILD_ALLOWED_FALLBACK) {
        struct kiln_error why;
        error_from_json(&why, json_object_get(fleeting, "reason"));
        error_prefix(&why, "such a failure is not remembered, so servers would try again");
        build_reject(build, BUILD_NOT_KEPT, &why);
    }
}

void build_reject(struct build *build, enum build_outcome outcome, const struct kiln_error *why)
{
    build->outcome = outcome;
    json_object_set_new(build->result, "reason", error_to_json(why));
}

bool build_passes(const struct build *build)
{
    return build_outcomes[build->outcome].passes;
}

bool build_reason(const struct build *build, struct kiln_error *reason)
{
    const json_t *given = json_object_get(build->result, "reason");
    error_from_json(reason, given);
    return given != NULL;
}

int build_exit_code(const struct build *build)
{
    struct kiln_error reason;
    if (build_passes(build))
        return 0;
    build_reason(build, &reason);
    return failure_class(reason.kind)->exit_code;
}
