#include "client/hiprtc/environment.h"

#include "client/base/base.h"
#include "client/hiprtc/real.h"

#include <fnmatch.h>

#define APPEND_VARIABLE "HIPRTC_COMPILE_OPTIONS_APPEND"

static bool is_anything(const char *value)
{
    return *value != '\0';
}

/* It stands before hipRTC's own options, and hipRTC does not look into it for those it acts on. */
static bool depends_on_its_place(const char *value)
{
    return fnmatch("*@(-fgpu-rdc|--hiprtc-|-include|__HIPCC_RTC__)*", value, FNM_EXTMATCH) == 0;
}

/* Unset, these mean the tree that the library is in. */
static bool names_another_tree(const char *value)
{
    const struct real *real = real_library();
    if (!real || !*value)
        return false;
    AUTO_FREE char *tree = realpath(value, NULL);
    const char *below = tree ? text_after(real->path, tree) : NULL;
    return !below || !text_starts_with(below, "/lib");
}

static bool misleads_rocm6(const char *value)
{
    return names_another_tree(value) && real_library()->is_rocm6;
}

static bool is_not_zero(const char *value)
{
    return *value != '\0' && !text_equals(value, "0");
}

static const struct {
    const char *variable;
    bool (*matters)(const char *value);
} obstacles[] = {
    {APPEND_VARIABLE, depends_on_its_place},
    {"ROCM_PATH", misleads_rocm6},
    {"HIP_PATH", misleads_rocm6},
    {"LLVM_PATH", is_anything},
    {"HIP_DEVICE_LIB_PATH", is_anything},
    {"SOURCE_DATE_EPOCH", is_anything},
    {"AMD_COMGR_DRIVER_OPTIONS_APPEND", is_anything},
    /* Whoever sets these wants to watch the compiler work. */
    {"AMD_COMGR_SAVE_TEMPS", is_not_zero},
    {"AMD_COMGR_EMIT_VERBOSE_LOGS", is_not_zero},
};

static bool add(json_t *options, const char *option)
{
    return json_array_append_new(options, json_string_nocheck(option)) == 0;
}

/* hipRTC reads "true" and any number but 0 as true, and all else as false. */
static bool add_mode(json_t *options)
{
    const char *value = getenv("GPU_ENABLE_WGP_MODE");
    return !value || text_equals(value, "true") || strtol(value, NULL, 10) != 0 ||
           add(options, "-mcumode");
}

static bool add_appended(json_t *options)
{
    const char *value = getenv(APPEND_VARIABLE);
    AUTO_FREE char *words = strdup(value ? value : "");
    bool added = words != NULL;
    for (char *rest = words; rest && added;) {
        const char *word = strsep(&rest, " \t\n\v\f\r");
        added = !*word || add(options, word);
    }
    return added;
}

/* As in clang, an empty element is the current folder. */
static bool add_folders(json_t *options, const char *variable, const char *flag)
{
    const char *value = getenv(variable);
    if (!value || !*value)
        return true;
    AUTO_FREE char *folders = strdup(value);
    bool added = folders != NULL;
    for (char *rest = folders; rest && added;) {
        const char *folder = strsep(&rest, ":");
        added = add(options, flag) && add(options, *folder ? folder : ".");
    }
    return added;
}

json_t *environment_apply(const json_t *options, struct pass *pass)
{
    for (size_t i = 0; i < COUNT_OF(obstacles); i++) {
        const char *value = getenv(obstacles[i].variable);
        if (value && obstacles[i].matters(value)) {
            pass_set(pass, "environment", "%s is '%s'", obstacles[i].variable, value);
            return NULL;
        }
    }
    json_auto_t *all = json_array();
    if (add_mode(all) && add_appended(all) && json_array_extend(all, (json_t *)options) == 0 &&
        add_folders(all, "CPATH", "-I") && add_folders(all, "CPLUS_INCLUDE_PATH", "-cxx-isystem"))
        return json_incref(all);
    pass_out_of_memory(pass);
    return NULL;
}
