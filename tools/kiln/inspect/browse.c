#include "tools/kiln/inspect/browse.h"

#include "client/base/base.h"
#include "client/connection/client.h"

const char *browse_cache_folder(void)
{
    return client_settings(command_client())->cache_folder;
}

bool browse_open_one(struct readers *readers, const char *bundle, struct kiln_error *error)
{
    *readers = (struct readers){0};
    return bundle ? readers_add_bundle(readers, bundle, error)
                  : readers_add_store(readers, browse_cache_folder(), error);
}

bool browse_open_all(struct readers *readers, const char *bundle, struct kiln_error *error)
{
    if (!browse_open_one(readers, bundle, error))
        return false;
    if (!bundle)
        readers_add_served_bundles(readers, &command_hello()->bundles);
    return true;
}

json_t *browse_blocks(struct kiln_error *error)
{
    struct blocks *blocks = blocks_new(browse_cache_folder());
    json_t *list = blocks_read(blocks, error);
    blocks_free(blocks);
    return list;
}

const char *browse_key_operand(int argc, char **argv)
{
    if (optind == argc)
        exit(command_usage_error("give a key, or its first digits"));
    if (optind + 1 < argc)
        exit(command_usage_error("unexpected '%s'", argv[optind + 1]));
    return argv[optind];
}

json_t *browse_path(const char *path)
{
    AUTO_FREE char *whole = path_resolve(NULL, path);
    return text_to_json(whole ? whole : path);
}

int browse_ask(const json_t *request, void (*print)(const json_t *answer))
{
    struct kiln_error error;
    json_auto_t *answer = client_command(command_client(), request, &error);
    if (!answer)
        return command_fail(&error);
    (command_wants_json() ? command_print_json : print)(answer);
    return 0;
}
