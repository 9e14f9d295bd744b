#include "daemon/worker/direct.h"

#include "client/base/fields.h"
#include "client/base/memory.h"
#include "client/error.h"
#include "daemon/worker/library.h"

#include <string.h>

/* Every function returns 0 on success. Data, sets of data and settings are all 64-bit handles. */
typedef uint64_t handle;

/* The languages and actions have other numbers in other major versions. */
enum {
    KNOWN_VERSION = 3,
    LANGUAGE_HIP = 0x3,
    ACTION_COMPILE = 0xd,
    ACTION_LINK = 0x7,
    KIND_SOURCE = 0x1,
    KIND_HEADER = 0x2,
    KIND_LOG = 0x5,
    KIND_EXECUTABLE = 0x8,
};

struct sets {
    handle sources;
    handle compiled;
    handle linked;
};

static struct {
    void (*get_version)(size_t *major, size_t *minor);
    int (*create_data)(int kind, handle *data);
    int (*set_data)(handle data, size_t size, const char *bytes);
    int (*set_data_name)(handle data, const char *name);
    int (*get_data)(handle data, size_t *size, char *bytes);
    int (*release_data)(handle data);
    int (*create_set)(handle *set);
    int (*add_to_set)(handle set, handle data);
    int (*get_from_set)(handle set, int kind, size_t index, handle *data);
    int (*destroy_set)(handle set);
    int (*create_settings)(handle *settings);
    int (*set_isa)(handle settings, const char *isa);
    int (*set_language)(handle settings, int language);
    int (*set_options)(handle settings, const char **options, size_t count);
    int (*set_logging)(handle settings, bool logging);
    int (*destroy_settings)(handle settings);
    int (*do_action)(int action, handle settings, handle inputs, handle outputs);
} comgr;

bool direct_load(const char *path, struct kiln_error *error)
{
    static const struct library_symbol symbols[] = {
        {"amd_comgr_get_version", &comgr.get_version},
        {"amd_comgr_create_data", &comgr.create_data},
        {"amd_comgr_set_data", &comgr.set_data},
        {"amd_comgr_set_data_name", &comgr.set_data_name},
        {"amd_comgr_get_data", &comgr.get_data},
        {"amd_comgr_release_data", &comgr.release_data},
        {"amd_comgr_create_data_set", &comgr.create_set},
        {"amd_comgr_data_set_add", &comgr.add_to_set},
        {"amd_comgr_action_data_get_data", &comgr.get_from_set},
        {"amd_comgr_destroy_data_set", &comgr.destroy_set},
        {"amd_comgr_create_action_info", &comgr.create_settings},
        {"amd_comgr_action_info_set_isa_name", &comgr.set_isa},
        {"amd_comgr_action_info_set_language", &comgr.set_language},
        {"amd_comgr_action_info_set_option_list", &comgr.set_options},
        {"amd_comgr_action_info_set_logging", &comgr.set_logging},
        {"amd_comgr_destroy_action_info", &comgr.destroy_settings},
        {"amd_comgr_do_action", &comgr.do_action},
    };
    return library_load(path, symbols, COUNT_OF(symbols), error);
}

bool direct_serves(const json_t *order)
{
    size_t major = 0;
    size_t minor = 0;
    comgr.get_version(&major, &minor);
    bool needs_hiprtc = json_array_size(json_object_get(order, "names")) > 0 ||
                        json_object_get(order, "headers") || json_get_boolean(order, "bitcode");
    return major == KNOWN_VERSION && json_get_boolean(order, "direct") && !needs_hiprtc;
}

static bool add_file(handle set, int kind, const char *name, const char *text)
{
    handle file = 0;
    if (comgr.create_data(kind, &file) != 0)
        return false;
    bool added = comgr.set_data(file, strlen(text), text) == 0 &&
                 comgr.set_data_name(file, name) == 0 && comgr.add_to_set(set, file) == 0;
    comgr.release_data(file);
    return added;
}

/* hipRTC's header has a guard, so to include it again is to include nothing. */
static bool prepare(struct sets *sets, const json_t *order)
{
    return comgr.create_set(&sets->sources) == 0 && comgr.create_set(&sets->compiled) == 0 &&
           comgr.create_set(&sets->linked) == 0 &&
           add_file(sets->sources, KIND_SOURCE, json_get_string(order, "name"),
                    json_get_string(order, "source")) &&
           add_file(sets->sources, KIND_HEADER, "hiprtc_runtime.h", "\n");
}

/* Its bytes and a NUL; only the NUL if the set has nothing of the kind. */
static char *fetch(handle set, int kind, size_t *size)
{
    handle data = 0;
    *size = 0;
    if (comgr.get_from_set(set, kind, 0, &data) != 0)
        return must_copy("");
    comgr.get_data(data, size, NULL);
    char *bytes = must_alloc(*size + 1);
    comgr.get_data(data, size, bytes);
    comgr.release_data(data);
    return bytes;
}

static bool act(int action, const json_t *order, const json_t *options, handle from, handle to)
{
    AUTO_FREE char *isa = must_format("amdgcn-amd-amdhsa--%s", json_get_string(order, "arch"));
    AUTO_FREE const char **arguments = must(json_array_lend_strings(options));
    handle settings = 0;
    comgr.create_settings(&settings);
    bool done =
        comgr.set_isa(settings, isa) == 0 && comgr.set_language(settings, LANGUAGE_HIP) == 0 &&
        comgr.set_options(settings, arguments, json_array_size(options)) == 0 &&
        comgr.set_logging(settings, true) == 0 && comgr.do_action(action, settings, from, to) == 0;
    comgr.destroy_settings(settings);
    return done;
}

/*
 * hipRTC's own come first, less its header and its version's macros. The version here only keeps
 * the driver from searching for HIP: it is the first to have this comgr, and later ones act the
 * same.
 */
static json_t *compile_options(const json_t *order)
{
    json_t *options =
        json_pack("[s, s, s, s, s, s]", "-O3", "--hip-version=6.4.0", "-Wno-gnu-line-marker",
                  "-Wno-missing-prototypes", "-D__HIPCC_RTC__", "-nogpuinc");
    json_array_extend(options, json_object_get(order, "options"));
    return options;
}

static void build(const struct sets *sets, const json_t *order, struct answer *answer)
{
    json_auto_t *options = compile_options(order);
    bool done = act(ACTION_COMPILE, order, options, sets->sources, sets->compiled) &&
                act(ACTION_LINK, order, NULL, sets->compiled, sets->linked);
    size_t size = 0;
    AUTO_FREE char *compile_log = fetch(sets->compiled, KIND_LOG, &size);
    AUTO_FREE char *link_log = fetch(sets->linked, KIND_LOG, &size);
    AUTO_FREE char *log = must_format("%s%s", compile_log, link_log);
    answer_set_log(answer, log);
    json_object_set_new(answer->fields, "compiled", json_boolean(done));
    if (done) {
        json_object_set_new(answer->fields, "names", json_object());
        answer->data = fetch(sets->linked, KIND_EXECUTABLE, &answer->size);
    }
}

bool direct_compile(const json_t *order, struct answer *answer, struct kiln_error *error)
{
    struct sets sets = {0};
    bool prepared = prepare(&sets, order);
    if (prepared)
        build(&sets, order, answer);
    comgr.destroy_set(sets.linked);
    comgr.destroy_set(sets.compiled);
    comgr.destroy_set(sets.sources);
    return prepared || error_set(error, KILN_OUT_OF_MEMORY, "comgr cannot take the source");
}
