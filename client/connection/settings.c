#include "client/connection/settings.h"

#include "client/base/paths.h"
#include "client/protocol/hello.h"

#include <link.h>

/* Returns a variable's override or else its value. Returns NULL if that is unset or empty. */
static const char *settings_get(const struct settings *settings, const char *name)
{
    const char *value = json_get_string(settings->overrides, name);
    if (!value)
        value = getenv(name);
    return value && *value ? value : NULL;
}

/* Each read_ function turns a variable's text into a field of the hello, or fails with NULL. */

static json_t *read_path(const char *text)
{
    AUTO_FREE char *path = path_resolve(NULL, text);
    return json_string(path);
}

static json_t *read_toolchain(const char *text)
{
    return text_equals(text, "none") ? json_string(text) : read_path(text);
}

static json_t *read_boolean(const char *text)
{
    bool value = false;
    return text_to_boolean(text, &value) ? json_boolean(value) : NULL;
}

static json_t *read_bytes(const char *text)
{
    uint64_t bytes = 0;
    return text_to_bytes(text, &bytes) ? json_integer((json_int_t)bytes) : NULL;
}

static json_t *read_url(const char *text)
{
    AUTO_FREE char *url = url_without_credentials(text);
    return url ? text_to_json(url) : NULL;
}

/* The hello says only that a secret is set, and never what it is. */
static json_t *read_presence(const char *text)
{
    (void)text;
    return json_true();
}

static json_t *read_list(const char *text, const char *separators, json_t *(*read)(const char *))
{
    AUTO_FREE char *copy = strdup(text);
    json_auto_t *list = json_array();
    char *rest = copy;
    for (char *item = strsep(&rest, separators); item; item = strsep(&rest, separators)) {
        if (*item && json_array_append_new(list, read(item)) != 0)
            return NULL;
    }
    return copy ? json_incref(list) : NULL;
}

static json_t *read_paths(const char *text)
{
    return read_list(text, ":", read_path);
}

static json_t *read_names(const char *text)
{
    return read_list(text, ",;: ", json_string);
}

/* The variables that the client passes on to the daemon. */
static const struct hello_variable {
    const char *name;
    const char *field;
    json_t *(*read)(const char *text);
    const char *expected; /* NULL for a secret: any text is valid, and no error may quote it. */
} hello_variables[] = {
    {"KILN_ROCM", "rocm", read_toolchain, "a folder, or none"},
    {"ROCM_PATH", "rocm_path", read_path, "a folder"},
    {"KILN_CUDA", "cuda", read_toolchain, "a folder, or none"},
    {"CUDA_HOME", "cuda_home", read_path, "a folder"},
    {"KILN_TEMPLATE_PATH", "template_path", read_paths, "folders, split by ':'"},
    {"KILN_BUNDLES", "bundles", read_paths, "files, split by ':'"},
    {"KILN_RECORD", "record", read_path, "a file"},
    {"KILN_FROZEN", "frozen", read_boolean, "1 or 0"},
    {"KILN_FORCE_REFERENCE", "force_reference", read_names, "families, or all"},
    {"KILN_MAX_SIZE", "max_bytes", read_bytes, "a size such as 10G"},
    {"KILN_REMOTE", "remote", read_url, NULL},
    {"KILN_REMOTE_READ_ONLY", "remote_read_only", read_boolean, "1 or 0"},
    {"KILN_REMOTE_SECRET", "remote_signed", read_presence, NULL},
    {"KILN_REMOTE_SECRET_FILE", "remote_signed", read_presence, NULL},
};

/* Tells the daemon where a loaded GPU runtime is, since the compiler beside it suits it best. */
static int note_runtime(struct dl_phdr_info *library, size_t size, void *hello)
{
    static const struct {
        const char *prefix;
        const char *field;
    } runtimes[] = {{"libamdhip64.", "hip_runtime"}, {"libcudart.", "cuda_runtime"}};
    (void)size;
    for (size_t i = 0; i < COUNT_OF(runtimes); i++) {
        if (!text_starts_with(path_name(library->dlpi_name), runtimes[i].prefix))
            continue;
        AUTO_FREE char *folder = path_parent(library->dlpi_name);
        if (folder && !json_object_get(hello, runtimes[i].field))
            json_object_set_new(hello, runtimes[i].field, read_path(folder));
    }
    return 0;
}

/* A daemon in another container uses these ids to check that a path names the same folder. */
static void note_toolchain_folders(json_t *hello)
{
    static const char *const fields[] = {"rocm", "cuda"};
    json_auto_t *ids = json_object();
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        const char *path = json_get_string(hello, fields[i]);
        if (path && path[0] == '/')
            json_object_set_new(ids, fields[i], json_string(hello_folder_id(path).text));
    }
    if (json_object_size(ids) > 0)
        json_object_set(hello, "folder_ids", ids);
}

static bool write_hello(struct settings *settings, struct kiln_error *error)
{
    json_auto_t *hello =
        json_pack("{s:s, s:b, s:s, s:s*}", "version", KILN_VERSION, "pulse", true, "file_view",
                  hello_file_view().text, "network_file_system", settings->network_file_system);
    if (!hello)
        return error_no_memory(error);
    for (size_t i = 0; i < COUNT_OF(hello_variables); i++) {
        const struct hello_variable *variable = &hello_variables[i];
        const char *text = settings_get(settings, variable->name);
        if (!text || json_object_set_new(hello, variable->field, variable->read(text)) == 0)
            continue;
        if (!variable->expected)
            return error_no_memory(error);
        return error_set(error, KILN_BAD_SPEC, "%s is '%s'; expected %s", variable->name, text,
                         variable->expected);
    }
    dl_iterate_phdr(note_runtime, hello);
    note_toolchain_folders(hello);
    settings->hello = json_dumps(hello, JSON_COMPACT);
    return settings->hello || error_no_memory(error);
}

static bool read_overrides(struct settings *settings, const char *text, struct kiln_error *error)
{
    settings->overrides = fields_parse(text, strlen(text), error);
    if (!settings->overrides)
        return error_prefix(error, "settings");
    if (!json_is_object(settings->overrides))
        return error_set(error, KILN_BAD_SPEC, "settings: expected an object: {...}");
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (settings->overrides, name, value) {
        if (!text_starts_with(name, "KILN_") || !json_is_string(value))
            return error_set(error, KILN_BAD_SPEC,
                             "settings: '%s' must name a KILN_ variable and have a string value",
                             name);
    }
    return true;
}

static bool find_daemon(struct settings *settings, struct kiln_error *error)
{
    const char *autostart = settings_get(settings, "KILN_AUTOSTART");
    if (!text_to_boolean(autostart ? autostart : "1", &settings->autostart))
        return error_set(error, KILN_BAD_SPEC, "KILN_AUTOSTART is '%s'; expected 1 or 0",
                         autostart);
    const char *stall = settings_get(settings, "KILN_STALL_SECONDS");
    if (!text_to_integer(stall ? stall : "30", &settings->stall_seconds) ||
        settings->stall_seconds < 3 || settings->stall_seconds > INT32_MAX)
        return error_set(error, KILN_BAD_SPEC, "KILN_STALL_SECONDS is '%s'; expected 3 or more",
                         stall);

    settings->cache_folder = paths_cache_folder(settings_get(settings, "KILN_DIR"),
                                                &settings->network_file_system, error);
    if (!settings->cache_folder)
        return false;
    settings->socket =
        paths_socket(settings_get(settings, "KILN_SOCKET"), settings->cache_folder, error);
    return settings->socket != NULL;
}

bool settings_load(struct settings *settings, const char *overrides, struct kiln_error *error)
{
    *settings = (struct settings){0};
    struct kiln_error problem;
    if (read_overrides(settings, overrides ? overrides : "{}", &problem) &&
        find_daemon(settings, &problem) && write_hello(settings, &problem))
        return true;
    settings_clear(settings);
    return error_set(error, problem.kind, "%s", problem.message);
}

void settings_clear(struct settings *settings)
{
    json_decref(settings->overrides);
    free(settings->cache_folder);
    free(settings->socket);
    free(settings->hello);
    *settings = (struct settings){0};
}
