#include "tools/kiln/inspect/inspect.h"

#include "client/connection/client.h"

const char *inspect_key_operand(char **operands)
{
    if (!*operands)
        exit(command_usage_error("give a key, or its first digits"));
    command_refuse_operands(operands + 1);
    return *operands;
}

const char *inspect_cache_folder(void)
{
    return client_settings(command_client())->cache_folder;
}

bool inspect_open_one(struct readers *readers, const char *bundle, struct kiln_error *error)
{
    return bundle ? readers_add_bundle(readers, bundle, error)
                  : readers_add_store(readers, inspect_cache_folder(), error);
}

bool inspect_open_all(struct readers *readers, const char *bundle, struct kiln_error *error)
{
    if (!inspect_open_one(readers, bundle, error))
        return false;
    if (!bundle)
        readers_add_served_bundles(readers, &command_hello()->bundles);
    return true;
}

json_t *inspect_new_request(const char *command, const char *key, const char *bundle)
{
    AUTO_FREE char *full_path = bundle ? path_resolve(NULL, bundle) : NULL;
    return json_pack("{s:s, s:o, s:o*}", "command", command, "key", text_to_json(key), "bundle",
                     text_to_json(full_path ? full_path : bundle));
}

int inspect_print(const json_t *result, void (*print)(const json_t *result),
                  const struct kiln_error *error)
{
    if (!result)
        return command_fail(error);
    (command_wants_json() ? command_print_json : print)(result);
    return 0;
}

int inspect_ask(const json_t *request, void (*print)(const json_t *answer))
{
    struct kiln_error error;
    json_auto_t *answer = client_command(command_client(), request, &error);
    return inspect_print(answer, print, &error);
}
