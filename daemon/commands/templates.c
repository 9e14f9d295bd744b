/* The commands that describe families: template and outputs. */
#include "daemon/commands/commands.h"
#include "templates/family/family.h"
#include "templates/family/outputs.h"

/* A manifest that is wrong does not keep the other families from being listed. */
static json_t *describe_all(const struct strings *search_path)
{
    json_t *list = json_array();
    AUTO_STRINGS names = family_list_names(search_path);
    STRINGS_FOR_EACH (name, &names) {
        AUTO_FAMILY *family = family_open(search_path, name, &(struct kiln_error){0});
        if (family)
            json_array_append_new(list, family_to_json(family));
    }
    return list;
}

static void describe_family(struct call *call)
{
    const struct strings *search_path = &call->context->hello.template_path;
    const char *name = NULL;
    if (!context_check_template_path(call->context, &call->error) ||
        !fields_string(call->arguments, "name", &name, &call->error))
        return;
    AUTO_FAMILY *family = name ? family_open(search_path, name, &call->error) : NULL;
    if (family)
        json_object_set_new(call->answer, "template", family_to_json(family));
    if (!name)
        json_object_set_new(call->answer, "templates", describe_all(search_path));
}

const struct daemon_command daemon_template = {"template", .work = describe_family};

static void describe_outputs(struct call *call)
{
    const char *name = "";
    json_t *params = NULL;
    json_t *inputs = NULL;
    if (!context_check_template_path(call->context, &call->error) ||
        !fields_string(call->arguments, "template", &name, &call->error) ||
        !fields_object(call->arguments, "params", &params, &call->error) ||
        !fields_object(call->arguments, "inputs", &inputs, &call->error))
        return;
    AUTO_FAMILY *family = family_open(&call->context->hello.template_path, name, &call->error);
    json_t *outputs = family ? outputs_describe(family, params, inputs, &call->error) : NULL;
    if (outputs)
        json_object_set_new(call->answer, "outputs", outputs);
    else if (family)
        error_prefix(&call->error, "%s", name);
}

const struct daemon_command daemon_outputs = {"outputs", .work = describe_outputs};
