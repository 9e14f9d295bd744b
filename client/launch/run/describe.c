/* Asks the daemon about families, with no device and no compile. */
#include "client/connection/client.h"
#include "client/kiln_launch.h"

/* Sends a command with these arguments, and returns one field of its answer as text. */
static char *ask(struct kiln_client *client, const char *name, json_t *arguments, const char *field,
                 struct kiln_error *error)
{
    if (json_object_set_new(arguments, "command", json_string(name)) != 0) {
        error_set(error, KILN_BAD_SPEC, "expected a JSON object: {...}");
        return NULL;
    }
    json_auto_t *answer = client_command(client, arguments, error);
    char *text = answer ? json_dumps(json_object_get(answer, field), JSON_COMPACT) : NULL;
    if (answer && !text)
        error_no_memory(error);
    return text;
}

char *kiln_template_json(struct kiln_client *client, const char *name, struct kiln_error *error)
{
    json_auto_t *arguments = json_pack("{s:o*}", "name", name ? text_to_json(name) : NULL);
    return ask(client, "template", arguments, name ? "template" : "templates", error);
}

char *kiln_template_outputs_json(struct kiln_client *client, const char *call,
                                 struct kiln_error *error)
{
    json_auto_t *arguments = fields_parse(call ? call : "", call ? strlen(call) : 0, error);
    return arguments ? ask(client, "outputs", arguments, "outputs", error) : NULL;
}
