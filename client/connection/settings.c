#include "client/connection/settings.h"

#include "client/base/paths.h"

const char *settings_get(const struct settings *settings, const char *name)
{
    const char *value = json_get_string(settings->overrides, name);
    if (!value)
        value = getenv(name);
    return value && *value ? value : NULL;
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

/* A daemon that this client starts later must get the remote that the hello names, whatever has
 * become of the environment by then. */
static bool keep_remote_variables(struct settings *settings, struct kiln_error *error)
{
    for (char **variable = environ; variable && *variable; variable++) {
        const char *value = strchr(*variable, '=');
        if (!value || !text_matches(*variable, SETTINGS_OF_REMOTE))
            continue;
        AUTO_FREE char *name = strndup(*variable, (size_t)(value - *variable));
        if (!json_object_get(settings->overrides, name) &&
            json_object_set_new_nocheck(settings->overrides, name, json_string_nocheck(value + 1)))
            return error_no_memory(error);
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
        keep_remote_variables(settings, &problem) && find_daemon(settings, &problem) &&
        block_files_find(&settings->block_files, settings_get(settings, "KILN_BLOCKS"),
                         settings->cache_folder, &problem) &&
        settings_write_hello(settings, &problem))
        return true;
    settings_clear(settings);
    return error_set(error, problem.kind, "%s", problem.message);
}

void settings_clear(struct settings *settings)
{
    json_decref(settings->overrides);
    free(settings->cache_folder);
    free(settings->socket);
    block_files_clear(&settings->block_files);
    free(settings->hello);
    *settings = (struct settings){0};
}
