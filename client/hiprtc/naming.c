#include "client/hiprtc/naming.h"

#include "client/protocol/neutral_name.h"

#include <limits.h>

/* Any full path may be a temporary one. hipRTC writes a file under that name, so a path that is
 * odd or very long keeps its own outcome. */
static bool is_ordinary_path(const char *name)
{
    if (!name || name[0] != '/' || strlen(name) > PATH_MAX / 4)
        return false;
    for (const char *slash = name; slash; slash = strchr(slash + 1, '/')) {
        size_t length = strcspn(slash + 1, "/");
        if (length == strspn(slash + 1, ".") || length > NAME_MAX - strlen(".bc"))
            return false;
    }
    return true;
}

/* Bitcode and debug information always hold the name, so a neutral one would waste a compile. */
static bool always_holds_name(const json_t *options)
{
    for (size_t i = 0; i < json_array_size(options); i++) {
        const char *option = json_string_value(json_array_get(options, i));
        if (text_equals(option, "-fgpu-rdc") ||
            (text_starts_with(option, "-g") && !text_equals(option, "-g0")))
            return true;
    }
    return false;
}

static bool may_be_neutral(const json_t *spec)
{
    const char *name = json_get_string(spec, "name");
    return is_ordinary_path(name) && text_matches(name, NEUTRAL_STANDS_FOR) &&
           !always_holds_name(json_object_get(spec, "options"));
}

/* Returns the log without the daemon's note, or NULL if it has no such note. */
static const char *neutral_log(struct kiln_result *result)
{
    const char *log = kiln_result_field(result, "log");
    return log ? text_after(log, NEUTRAL_NAME_NOTE) : NULL;
}

/* A bundle may hold the program under its own name alone. */
static bool is_uncached(const struct pass *pass)
{
    enum kiln_class reason = failure_class_find(pass->reason);
    return reason == KILN_FROZEN || reason == KILN_NO_TOOLCHAIN;
}

struct kiln_result *naming_compile(const struct real *library, const json_t *spec,
                                   struct pass *pass)
{
    if (!may_be_neutral(spec))
        return service_compile(library, spec, pass);
    json_auto_t *neutral = json_copy((json_t *)spec);
    if (json_object_set_new(neutral, "name", json_string(NEUTRAL_NAME)) != 0) {
        pass_out_of_memory(pass);
        return NULL;
    }
    struct kiln_result *result = service_compile(library, neutral, pass);
    if (result ? neutral_log(result) || service_is_fatal(result) : !is_uncached(pass))
        return result;
    kiln_result_free(result);
    return service_compile(library, spec, pass);
}

/* A log has a full path without its first slash, as a part of hipRTC's own temporary path. */
char *naming_restore_log(struct kiln_result *result, const char *name)
{
    if (neutral_log(result))
        return text_replace(neutral_log(result), &NEUTRAL_NAME[1], &name[1]);
    const char *log = kiln_result_field(result, "log");
    return strdup(log ? log : "");
}
