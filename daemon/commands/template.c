/* The command that describes a family, as the client's settings find it. */
#include "templates/template.h"
#include "client/base/fields.h"
#include "daemon/commands/commands.h"
#include "daemon/context.h"

static void describe(struct call *call)
{
    const json_t *search_path = json_object_get(call->ticket.context->hello, "template_path");
    const char *name = "";
    if (context_check_template_path(call->ticket.context, &call->error) &&
        fields_string(call->arguments, "name", &name, &call->error))
        json_object_set_new(call->answer, "template",
                            template_describe(search_path, name, &call->error));
}

const struct daemon_command daemon_template = {"template", describe, NULL};
