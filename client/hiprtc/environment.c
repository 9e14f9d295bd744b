#include "client/hiprtc/environment.h"

#include "client/hiprtc/embedded_libraries.h"
#include "client/launch/driver/device.h"

#include <glob.h>

/* ---- Variables that no option can stand for ---- */

#define APPEND_VARIABLE "HIPRTC_COMPILE_OPTIONS_APPEND"

/* hipRTC acts on these options when it gets them as arguments, but not when they come from the
 * variable. A spec cannot say that, so such a compile goes to the real library. */
static bool depends_on_its_place(const struct real *library, const char *value)
{
    (void)library;
    return text_matches(value, "*@(-fgpu-rdc|--hiprtc-|-include|__HIPCC_RTC__)*");
}

/* Returns whether the library lies in the lib folder of this tree. */
static bool is_own_tree(const struct real *library, const char *folder)
{
    AUTO_FREE char *tree = folder ? realpath(folder, NULL) : NULL;
    const char *below = tree && library ? text_after(library->path, tree) : NULL;
    return below && text_starts_with(below, "/lib");
}

/* ROCm 6 takes headers from this tree, while a worker takes them from the library's own. */
static bool is_other_rocm6_tree(const struct real *library, const char *value)
{
    return library && library->is_rocm6 && !is_own_tree(library, value);
}

/* ROCm 6 takes LLVM_PATH to be the folder llvm of its tree, whether or not that exists. */
static bool is_default_llvm(const struct real *library, const char *llvm)
{
    AUTO_FREE char *tree = path_parent(llvm);
    return library && library->is_rocm6 && text_ends_with(llvm, "/llvm") &&
           is_own_tree(library, tree);
}

/* comgr takes clang's headers from LLVM_PATH/lib/clang/VERSION. Only for an LLVM in the library's
 * own tree is it known that the version there is comgr's. Returns that folder, or NULL. */
static char *find_clang_folder(const struct real *library, const char *llvm)
{
    AUTO_FREE char *real = realpath(llvm, NULL);
    AUTO_FREE char *parent = real ? path_parent(real) : NULL;
    AUTO_FREE char *grandparent = parent ? path_parent(parent) : NULL;
    AUTO_FREE char *pattern = text_format("%s/lib/clang/[0-9]*", llvm);
    glob_t found;
    if (llvm[0] != '/' || !(is_own_tree(library, parent) || is_own_tree(library, grandparent)) ||
        !pattern || glob(pattern, 0, NULL, &found) != 0)
        return NULL;
    char *folder = found.gl_pathc == 1 ? strdup(found.gl_pathv[0]) : NULL;
    globfree(&found);
    return folder;
}

static bool is_other_llvm(const struct real *library, const char *value)
{
    AUTO_FREE char *clang = find_clang_folder(library, value);
    return !clang && !is_default_llvm(library, value);
}

static bool is_not_zero(const struct real *library, const char *value)
{
    (void)library;
    return !text_equals(value, "0");
}

/* Each of these sends the compile to the real library. */
static const struct {
    const char *variable;
    bool (*matters)(const struct real *library,
                    const char *value); /* NULL if every value matters. */
} unsupported[] = {
    {APPEND_VARIABLE, depends_on_its_place},
    {"ROCM_PATH", is_other_rocm6_tree},
    {"HIP_PATH", is_other_rocm6_tree},
    {"LLVM_PATH", is_other_llvm},
    {"SOURCE_DATE_EPOCH", NULL},
    {"AMD_COMGR_DRIVER_OPTIONS_APPEND", NULL},
    /* Whoever sets these wants to watch the compiler work. */
    {"AMD_COMGR_SAVE_TEMPS", is_not_zero},
    {"AMD_COMGR_EMIT_VERBOSE_LOGS", is_not_zero},
};

static bool check_variables(const struct real *library, struct pass *pass)
{
    for (size_t i = 0; i < COUNT_OF(unsupported); i++) {
        const char *value = variable_get(unsupported[i].variable);
        if (value && (!unsupported[i].matters || unsupported[i].matters(library, value)))
            return pass_set(pass, "environment", "%s is '%s'", unsupported[i].variable, value);
    }
    return true;
}

/* ---- Variables that stand for options ---- */

static bool add_option(json_t *options, const char *option)
{
    return json_array_append_new(options, json_string_nocheck(option)) == 0;
}

static bool add_path_option(json_t *options, const char *flag, const char *path)
{
    AUTO_FREE char *full = path_resolve(NULL, path);
    AUTO_FREE char *option = full ? text_format("%s%s", flag, full) : NULL;
    return option && add_option(options, option);
}

/* clang links the device libraries in this folder in place of those that comgr holds. If they are
 * the same, the spec is that of a program without the variable. */
static bool add_device_libraries(const struct real *library, json_t *options)
{
    const char *folder = variable_get("HIP_DEVICE_LIB_PATH");
    AUTO_FREE char *full = folder ? path_resolve(NULL, folder) : NULL;
    return !folder || (full && embedded_libraries_equal(library, full)) ||
           add_path_option(options, "--hip-device-lib-path=", folder);
}

static bool add_clang_folder(const struct real *library, json_t *options)
{
    const char *llvm = variable_get("LLVM_PATH");
    AUTO_FREE char *folder =
        llvm && !is_default_llvm(library, llvm) ? find_clang_folder(library, llvm) : NULL;
    return !folder || add_path_option(options, "-resource-dir=", folder);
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
static bool add_options(const struct real *library, json_t *spec, struct pass *pass)
{
    json_auto_t *all = json_array();
    bool added =
        add_device_libraries(library, all) && add_clang_folder(library, all) && add_wgp_mode(all) &&
        add_appended(all) && json_array_extend(all, json_object_get(spec, "options")) == 0 &&
        add_folders(all, "CPATH", "-I") && add_folders(all, "CPLUS_INCLUDE_PATH", "-cxx-isystem");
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

bool environment_apply(const struct real *library, json_t *spec, struct pass *pass)
{
    bool is_complete = add_options(library, spec, pass) && move_target(spec, pass);
    return check_variables(library, pass) && is_complete;
}
