#include "daemon/commands/browse.h"

#include "client/base/fields.h"
#include "client/error.h"
#include "daemon/context.h"

bool browse_open(struct call *call, struct shelves *shelves)
{
    const struct context *context = call->ticket.context;
    const char *bundle = NULL;
    *shelves = (struct shelves){0};
    if (!fields_string(call->arguments, "bundle", &bundle, &call->error))
        return false;
    if (bundle &&
        !context_check_shares_files(context, "use --bundle where the daemon runs", &call->error))
        return false;
    if (bundle)
        return shelves_add_bundle(shelves, bundle, &call->error);
    shelves_add_store(shelves, cache_folder(context->cache), NULL);
    shelves_add_layers(shelves, context->hello);
    return true;
}

const char *browse_prefix(struct call *call)
{
    const char *prefix = NULL;
    if (fields_string(call->arguments, "key", &prefix, &call->error) && !prefix)
        error_set(&call->error, KILN_BAD_SPEC, "'key' is missing");
    return prefix;
}
