/* Writes a client's settings as the hello that opens each of its connections. */
#include "client/connection/settings.h"
#include "client/protocol/hello.h"
#include "client/protocol/secret_id.h"

#include <link.h>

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
    {"KILN_PCH", "pch", read_boolean, "1 or 0"},
    {"HSA_OVERRIDE_GFX_VERSION", "gfx_override", text_to_json, "a version"},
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
static void note_folder(json_t *hello, const char *field, const char *folder)
{
    if (!folder || folder[0] != '/')
        return;
    if (!json_object_get(hello, "folder_ids"))
        json_object_set_new(hello, "folder_ids", json_object());
    json_object_set_new(json_object_get(hello, "folder_ids"), field,
                        json_string(hello_folder_id(folder).text));
}

static void note_toolchain_folders(json_t *hello)
{
    note_folder(hello, "rocm", json_get_string(hello, "rocm"));
    note_folder(hello, "cuda", json_get_string(hello, "cuda"));
}

/* The default socket follows from the cache, but the daemon at a chosen one may serve another. */
static bool note_cache(const struct settings *settings, json_t *hello, struct kiln_error *error)
{
    if (!settings_get(settings, "KILN_DIR") || !settings_get(settings, "KILN_SOCKET"))
        return true;
    if (file_is_folder(settings->cache_folder))
        note_folder(hello, "dir", settings->cache_folder);
    return json_object_set_new(hello, "dir", json_string(settings->cache_folder)) == 0 ||
           error_set(error, KILN_BAD_SPEC, "with KILN_SOCKET, the path of KILN_DIR must be UTF-8");
}

/* A list that is in the cache folder is the daemon's to find. The id says that the list matters, so
 * a daemon in another container must see it too. */
static bool note_blocks(const struct settings *settings, json_t *hello, struct kiln_error *error)
{
    const struct block_files *files = &settings->block_files;
    if (text_equals(files->own, files->in_cache) && !settings_get(settings, "KILN_BLOCKS"))
        return true;
    bool matters =
        settings_get(settings, "KILN_BLOCKS") || stamp_of_path(files->own).kind != STAMP_ABSENT;
    AUTO_FREE char *folder = matters ? path_parent(files->own) : NULL;
    note_folder(hello, "blocks", folder);
    return json_object_set_new(hello, "blocks", json_string(files->own)) == 0 || !matters ||
           error_set(error, KILN_BAD_SPEC, "set KILN_BLOCKS to a path in UTF-8, in place of %s",
                     files->own);
}

/* The hello tells one secret from another, and never says what it is. */
static void note_secret(const struct settings *settings, json_t *hello)
{
    struct secret_id id =
        secret_id_of(json_get_string(settings->overrides, "KILN_REMOTE_SECRET"),
                     json_get_string(settings->overrides, "KILN_REMOTE_SECRET_FILE"));
    if (!*id.text)
        return;
    json_object_set_new(hello, "remote_signed", json_true());
    json_object_set_new(hello, "remote_secret_id", json_string(id.text));
}

/* A template that fails to fill in this variable must not make a machine write to the remote. */
static void note_empty_read_only(const struct settings *settings, json_t *hello)
{
    if (text_equals(json_get_string(settings->overrides, "KILN_REMOTE_READ_ONLY"), ""))
        json_object_set_new(hello, "remote_read_only", json_true());
}

char *settings_current_hello(const struct settings *settings)
{
    if (!settings_get(settings, "KILN_REMOTE_SECRET_FILE"))
        return strdup(settings->hello);
    json_auto_t *hello = json_loads(settings->hello, 0, NULL);
    note_secret(settings, hello);
    return json_dumps(hello, JSON_COMPACT);
}

bool settings_write_hello(struct settings *settings, struct kiln_error *error)
{
    json_auto_t *hello =
        json_pack("{s:s, s:b, s:b, s:s, s:s*}", "version", KILN_VERSION, "pulse", true, "autostart",
                  settings->autostart, "file_view", hello_file_view().text, "network_file_system",
                  settings->network_file_system);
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
    note_secret(settings, hello);
    note_empty_read_only(settings, hello);
    AUTO_FREE char *s3_server = json_object_get(hello, "remote") ? hello_s3_server() : NULL;
    if (s3_server)
        json_object_set_new(hello, "s3_server", text_to_json(s3_server));
    if (!note_cache(settings, hello, error) || !note_blocks(settings, hello, error))
        return false;
    settings->hello = json_dumps(hello, JSON_COMPACT);
    return settings->hello || error_no_memory(error);
}
