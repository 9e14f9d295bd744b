#include "tools/kiln/inspect/inspect.h"

#include "client/connection/client.h"
#include "client/connection/dial.h"

#include <strings.h>

const char *inspect_key_operand(char **operands)
{
    if (!*operands)
        exit(command_usage_error("give a key, or its first digits"));
    command_refuse_operands(operands + 1);
    return *operands;
}

struct strings inspect_parse_targets(const struct strings *lists)
{
    struct strings ids = {0};
    struct kiln_error error;
    STRINGS_FOR_EACH (list, lists)
        command_require(target_parse_list(list, &ids, &error), &error);
    return ids;
}

int64_t inspect_parse_age(const char *option, const char *text)
{
    /* Any prefix of a unit's name will do. The longest unit comes first, so "m" is minutes. */
    static const char *const units[] = {"weeks", "days", "hours", "minutes", "seconds", "ms"};
    static const double unit_ms[] = {604800000, 86400000, 3600000, 60000, 1000, 1};
    char *end = NULL;
    double amount = strtod(text, &end);
    const char *unit = end + strspn(end, " ");
    bool is_valid = end != text && amount >= 0 && amount < 1e9 && *unit;
    for (size_t i = 0; is_valid && i < COUNT_OF(units); i++) {
        if (strncasecmp(units[i], unit, strlen(unit)) == 0)
            return (int64_t)(amount * unit_ms[i]);
    }
    command_refuse("%s is '%.80s'; expected a time with its unit, such as 90s, 12h or 7d", option,
                   text);
    return 0;
}

bool inspect_daemon_runs(void)
{
    int fd = dial_running(client_settings(command_client()), NULL);
    return fd >= 0 && close(fd) == 0;
}

const char *inspect_cache_folder(void)
{
    static char *daemons_folder;
    const struct settings *settings = client_settings(command_client());
    bool is_daemons_choice =
        settings_get(settings, "KILN_SOCKET") && !settings_get(settings, "KILN_DIR");
    if (is_daemons_choice && !daemons_folder && inspect_daemon_runs()) {
        json_auto_t *answer = command_send(json_pack("{s:s}", "command", "flush"));
        daemons_folder = must_copy(json_get_string(answer, "cache"));
        if (!daemons_folder || !file_is_folder(daemons_folder))
            command_refuse("the cache of the daemon at KILN_SOCKET is out of reach (another "
                           "container?); run this command there, or unset KILN_SOCKET");
    }
    return daemons_folder ? daemons_folder : settings->cache_folder;
}

struct block_list *inspect_try_load_blocks(struct kiln_error *error)
{
    json_auto_t *records = block_files_read(&client_settings(command_client())->block_files, error);
    struct block_list *blocks = records ? block_list_new() : NULL;
    block_list_add_all(blocks, records);
    return blocks;
}

struct block_list *inspect_load_blocks(void)
{
    struct kiln_error error;
    struct block_list *blocks = inspect_try_load_blocks(&error);
    command_require(blocks, &error);
    return blocks;
}

bool inspect_open_one(struct readers *readers, const char *bundle, struct kiln_error *error)
{
    return bundle ? readers_add_bundle(readers, bundle, error)
                  : readers_add_store(readers, inspect_cache_folder(), error);
}

struct readers inspect_open_all(const char *bundle)
{
    struct readers readers = {0};
    struct kiln_error error;
    command_require(inspect_open_one(&readers, bundle, &error), &error);
    if (!bundle)
        readers_add_served_bundles(&readers, &command_hello()->bundles);
    return readers;
}

json_t *inspect_new_request(const char *command, const char *key, const char *bundle)
{
    AUTO_FREE char *full_path = bundle ? path_resolve(NULL, bundle) : NULL;
    return json_pack("{s:s, s:o, s:o*}", "command", command, "key", text_to_json(key), "bundle",
                     text_to_json(full_path ? full_path : bundle));
}
