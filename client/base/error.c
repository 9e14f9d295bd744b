#include "client/base/base.h"

/* The columns are: name, falls_back, remembered, exit_code. */
static const struct failure_class classes[] = {
    [KILN_CLASS_NONE] = {"none", false, REMEMBERED_NEVER, 0},
    [KILN_PTX_ON_AMD] = {"ptx_on_amd", true, REMEMBERED_UNTIL_INPUTS_CHANGE, 1},
    [KILN_UNSUPPORTED_ASM] = {"unsupported_asm", true, REMEMBERED_UNTIL_INPUTS_CHANGE, 1},
    [KILN_MISSING_FEATURE] = {"missing_feature", true, REMEMBERED_UNTIL_INPUTS_CHANGE, 1},
    [KILN_RESOURCE_LIMIT] = {"resource_limit", true, REMEMBERED_UNTIL_INPUTS_CHANGE, 1},
    [KILN_COMPILE_ERROR] = {"compile_error", true, REMEMBERED_UNTIL_INPUTS_CHANGE, 1},
    [KILN_NO_KERNEL] = {"no_kernel", true, REMEMBERED_UNTIL_INPUTS_CHANGE, 1},
    [KILN_COMPILER_CRASH] = {"compiler_crash", true, REMEMBERED_BRIEFLY, 1},
    [KILN_TIMEOUT] = {"timeout", true, REMEMBERED_BRIEFLY, 1},
    [KILN_MISSING_HEADER] = {"missing_header", true, REMEMBERED_NEVER, 1},
    [KILN_PENDING] = {"pending", true, REMEMBERED_NEVER, 1},
    [KILN_FROZEN] = {"frozen", true, REMEMBERED_NEVER, 1},
    [KILN_NO_TOOLCHAIN] = {"no_toolchain", true, REMEMBERED_NEVER, 1},
    [KILN_MISMATCH] = {"mismatch", true, REMEMBERED_UNTIL_LIFTED, 1},
    [KILN_BLOCKED] = {"blocked", true, REMEMBERED_UNTIL_LIFTED, 1},
    [KILN_BAD_SPEC] = {"bad_spec", false, REMEMBERED_NEVER, 2},
    [KILN_DTYPE_MISMATCH] = {"dtype_mismatch", false, REMEMBERED_NEVER, 2},
    [KILN_UNKNOWN_ARCH] = {"unknown_arch", false, REMEMBERED_NEVER, 2},
    [KILN_FORBIDDEN] = {"forbidden", false, REMEMBERED_NEVER, 2},
    [KILN_TOO_LARGE] = {"too_large", false, REMEMBERED_NEVER, 2},
    [KILN_DEVICE_ERROR] = {"device_error", false, REMEMBERED_NEVER, 3},
    [KILN_OUT_OF_MEMORY] = {"out_of_memory", false, REMEMBERED_NEVER, 3},
    [KILN_IO_ERROR] = {"io_error", false, REMEMBERED_NEVER, 3},
    [KILN_BUSY] = {"busy", false, REMEMBERED_NEVER, 3},
};

const struct failure_class *failure_class(enum kiln_class kind)
{
    return &classes[(size_t)kind < COUNT_OF(classes) ? kind : KILN_CLASS_NONE];
}

enum kiln_class failure_class_find(const char *name)
{
    for (size_t i = 0; name && i < COUNT_OF(classes); i++) {
        if (text_equals(classes[i].name, name))
            return (enum kiln_class)i;
    }
    return KILN_CLASS_NONE;
}

const char *kiln_class_name(enum kiln_class kind)
{
    return failure_class(kind)->name;
}

bool kiln_class_falls_back(enum kiln_class kind)
{
    return failure_class(kind)->falls_back;
}

/* The message is formatted on the stack first, since an argument may be the error's old message. */
bool error_set(struct kiln_error *error, enum kiln_class kind, const char *format, ...)
{
    if (!error)
        return false;
    struct kiln_error fresh = {.kind = kind};
    FORMAT_INTO(fresh.message, format);
    *error = fresh;
    return false;
}

bool error_prefix(struct kiln_error *error, const char *format, ...)
{
    if (!error)
        return false;
    char prefix[sizeof error->message];
    FORMAT_INTO(prefix, format);
    int driver_code = error->driver_code;
    error_set(error, error->kind, "%s: %s", prefix, error->message);
    error->driver_code = driver_code;
    return false;
}

bool error_from_errno(struct kiln_error *error, const char *format, ...)
{
    int number = errno;
    char what[sizeof error->message];
    char cause[128];
    FORMAT_INTO(what, format);
    error_set(error, number == ENOMEM ? KILN_OUT_OF_MEMORY : KILN_IO_ERROR, "%s: %s", what,
              strerror_r(number, cause, sizeof cause));
    errno = number;
    return false;
}

bool error_no_memory(struct kiln_error *error)
{
    return error_set(error, KILN_OUT_OF_MEMORY, "out of memory");
}

json_t *error_to_json(const struct kiln_error *error)
{
    return json_pack("{s:s, s:o}", "class", kiln_class_name(error->kind), "message",
                     text_to_json(error->message));
}

bool error_from_json(struct kiln_error *error, const json_t *reason)
{
    const char *name = NULL;
    const char *message = "no reason was given";
    const char *file = NULL;
    int line = 0;
    json_unpack((json_t *)reason, "{s?s, s?s, s?s, s?i}", "class", &name, "message", &message,
                "file", &file, "line", &line);

    /* A newer daemon may know classes that this library does not. */
    enum kiln_class kind = failure_class_find(name);
    error_set(error, kind == KILN_CLASS_NONE ? KILN_IO_ERROR : kind, "%s", message);
    if (file && line > 0)
        error_prefix(error, "%s:%d", file, line);
    return false;
}
