#include "client/hiprtc/service.h"

#include "client/base/paths.h"
#include "client/hiprtc/api.h"
#include "client/launch/driver/device.h"
#include "client/protocol/pass_counts.h"

#include <fnmatch.h>
#include <pthread.h>
#include <stdatomic.h>

/* Records why the work is passed on. Returns false, so that a caller can return that. */
__attribute__((format(printf, 3, 4))) static bool pass_set(struct pass *pass, const char *reason,
                                                           const char *format, ...)
{
    pass->reason = reason;
    FORMAT_INTO(pass->detail, format);
    return false;
}

static bool pass_out_of_memory(struct pass *pass)
{
    return pass_set(pass, kiln_class_name(KILN_OUT_OF_MEMORY), "memory ran out");
}

/* ---- The variables that change what hipRTC compiles. A worker does not inherit them. ---- */

#define APPEND_VARIABLE "HIPRTC_COMPILE_OPTIONS_APPEND"

/* hipRTC acts on these options when it gets them as arguments, but not when they come from the
 * variable. A spec cannot say that, so such a compile goes to the real library. */
static bool depends_on_its_place(const char *value)
{
    return fnmatch("*@(-fgpu-rdc|--hiprtc-|-include|__HIPCC_RTC__)*", value, FNM_EXTMATCH) == 0;
}

/* ROCm 6 takes headers from this tree, while a worker takes them from the library's own. */
static bool is_other_rocm6_tree(const char *value)
{
    const struct real *real = real_library();
    if (!real || !real->is_rocm6)
        return false;
    AUTO_FREE char *tree = realpath(value, NULL);
    const char *below = tree ? text_after(real->path, tree) : NULL;
    return !below || !text_starts_with(below, "/lib");
}

static bool is_not_zero(const char *value)
{
    return !text_equals(value, "0");
}

/* No option can stand for these variables, so each sends the compile to the real library. */
static const struct {
    const char *variable;
    bool (*matters)(const char *value); /* NULL if every value matters. */
} unsupported[] = {
    {APPEND_VARIABLE, depends_on_its_place},
    {"ROCM_PATH", is_other_rocm6_tree},
    {"HIP_PATH", is_other_rocm6_tree},
    {"LLVM_PATH", NULL},
    {"HIP_DEVICE_LIB_PATH", NULL},
    {"SOURCE_DATE_EPOCH", NULL},
    {"AMD_COMGR_DRIVER_OPTIONS_APPEND", NULL},
    /* Whoever sets these wants to watch the compiler work. */
    {"AMD_COMGR_SAVE_TEMPS", is_not_zero},
    {"AMD_COMGR_EMIT_VERBOSE_LOGS", is_not_zero},
};

static bool add_option(json_t *options, const char *option)
{
    return json_array_append_new(options, json_string_nocheck(option)) == 0;
}

/* hipRTC reads "true" and any number but 0 as true, and all else as false. */
static bool add_wgp_mode(json_t *options)
{
    const char *value = getenv("GPU_ENABLE_WGP_MODE");
    return !value || text_equals(value, "true") || strtol(value, NULL, 10) != 0 ||
           add_option(options, "-mcumode");
}

static bool add_appended(json_t *options)
{
    const char *value = getenv(APPEND_VARIABLE);
    AUTO_FREE char *words = strdup(value ? value : "");
    bool added = words != NULL;
    for (char *rest = words; rest && added;) {
        const char *word = strsep(&rest, " \t\n\v\f\r");
        added = !*word || add_option(options, word);
    }
    return added;
}

/* As in clang, an empty element is the current folder. */
static bool add_folders(json_t *options, const char *variable, const char *flag)
{
    const char *value = variable_get(variable);
    if (!value)
        return true;
    AUTO_FREE char *folders = strdup(value);
    bool added = folders != NULL;
    for (char *rest = folders; rest && added;) {
        const char *folder = strsep(&rest, ":");
        added = add_option(options, flag) && add_option(options, *folder ? folder : ".");
    }
    return added;
}

/* Surrounds the spec's options with those that the variables stand for. */
static bool apply_environment(json_t *spec, struct pass *pass)
{
    for (size_t i = 0; i < COUNT_OF(unsupported); i++) {
        const char *value = variable_get(unsupported[i].variable);
        if (value && (!unsupported[i].matters || unsupported[i].matters(value)))
            return pass_set(pass, "environment", "%s is '%s'", unsupported[i].variable, value);
    }
    json_auto_t *all = json_array();
    bool added = add_wgp_mode(all) && add_appended(all) &&
                 json_array_extend(all, json_object_get(spec, "options")) == 0 &&
                 add_folders(all, "CPATH", "-I") &&
                 add_folders(all, "CPLUS_INCLUDE_PATH", "-cxx-isystem");
    return (added && json_object_set(spec, "options", all) == 0) || pass_out_of_memory(pass);
}

/* ---- The target ---- */

static const char *target_in(const char *option)
{
    const char *target = text_after(option, "--offload-arch=");
    return target ? target : text_after(option, "--gpu-architecture=");
}

static bool set_current_target(json_t *spec, struct pass *pass)
{
    struct kiln_error error;
    struct device device = {0};
    intptr_t current = 0;
    if (!driver_load(&driver_hip, &error))
        return pass_set(pass, "no_device", "no option names a target, and %s", error.message);
    int code = driver_hip.get_current(&current);
    device.dlpack.id = (int32_t)current;
    if (code != DRIVER_SUCCESS || driver_hip.inspect(&device) != DRIVER_SUCCESS)
        return pass_set(pass, "no_device", "no option names a target, and there is no GPU");
    return json_object_set_new(spec, "arch", json_string_nocheck(device.target)) == 0 ||
           pass_out_of_memory(pass);
}

/* Moves the first target from the options to "arch". A second stays, and the daemon refuses it. */
static bool move_target(json_t *spec, struct pass *pass)
{
    json_t *options = json_object_get(spec, "options");
    for (size_t i = 0; i < json_array_size(options); i++) {
        const char *target = target_in(json_string_value(json_array_get(options, i)));
        const char *first = json_string_value(json_object_get(spec, "arch"));
        if (!target || (first && !text_equals(first, target)))
            continue;
        if (json_object_set_new(spec, "arch", json_string_nocheck(target)) != 0)
            return pass_out_of_memory(pass);
        json_array_remove(options, i--);
    }
    return json_object_get(spec, "arch") || set_current_target(spec, pass);
}

/* ---- The client ---- */

static struct kiln_client *client;
static struct kiln_error client_error; /* Says why, if the client could not be opened. */
static char *cache_folder;

/* Names the real library as the toolchain. ROCm 6's runtime has hipRTC built in, and then the
 * libhiprtc.so beside it, which is the same build, is named instead. */
static json_t *toolchain_settings(const struct real *real)
{
    AUTO_FREE char *library = text_replace(real->path, "/libamdhip64.so", "/libhiprtc.so");
    return json_pack("{s:s}", "KILN_ROCM", library);
}

static void open_client(void)
{
    cache_folder = paths_cache_folder(variable_get("KILN_DIR"), NULL, NULL);
    json_auto_t *settings = real_library() ? toolchain_settings(real_library()) : json_object();
    AUTO_FREE char *text = json_dumps(settings, JSON_COMPACT);
    if (text)
        client = kiln_client_open(text, &client_error);
    else
        error_set(&client_error, KILN_NO_TOOLCHAIN, "the path of hipRTC is not UTF-8");
}

static void open_client_once(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_client);
}

/* A result has an "arch" only if the daemon accepted the spec. Any other spec is passed on. */
static bool is_final(struct kiln_result *result, enum kiln_class failure)
{
    return kiln_result_field(result, "arch") && !pass_counts_includes(failure);
}

/* A notice goes to stderr, since the program's log is seldom read after a success. */
static void show_first_notice(struct kiln_result *result)
{
    static atomic_flag shown = ATOMIC_FLAG_INIT;
    const char *notice = result ? kiln_result_field(result, "notice") : NULL;
    if (!notice || atomic_flag_test_and_set(&shown))
        return;
    AUTO_FREE char *line = text_format("kiln: warning: %s\n", notice);
    if (line)
        text_print(stderr, line);
}

struct kiln_result *service_compile(json_t *spec, struct pass *pass)
{
    if (!apply_environment(spec, pass) || !move_target(spec, pass))
        return NULL;
    open_client_once();
    AUTO_FREE char *text = json_dumps(spec, JSON_COMPACT);
    if (!text) {
        pass_set(pass, "not_utf8", "a source, header, name or option is not UTF-8");
        return NULL;
    }
    struct kiln_error error = client_error;
    struct kiln_result *result = client ? kiln_compile(client, text, &error) : NULL;
    show_first_notice(result);
    if (result && (!kiln_result_reason(result, &error) || is_final(result, error.kind)))
        return result;
    bool is_refused = result || error.kind == KILN_TOO_LARGE;
    pass_set(pass, is_refused ? kiln_class_name(error.kind) : "no_daemon", "%s", error.message);
    kiln_result_free(result);
    return NULL;
}

void service_count_pass(const struct pass *pass)
{
    open_client_once();
    if (cache_folder)
        pass_counts_add(cache_folder, pass->reason, pass->detail);
}
