#include "daemon/request/intake.h"

#include "cache/keys/watch.h"
#include "client/base/fields.h"
#include "client/error.h"
#include "daemon/request/recorder.h"

bool intake_allows_paths(const struct context *context, struct kiln_error *error)
{
    return context_check_shares_files(
        context, "send 'source' and 'headers', or use a KILN_DIR and a daemon of your own", error);
}

static bool names_paths(const struct ladder *ladder)
{
    bool any = ladder->from_disk;
    for (size_t i = 0; i < ladder->count; i++)
        any = any || unit_names_paths(ladder->rungs[i].unit);
    return any;
}

static void record_spec(struct descent *descent, const json_t *json, const char *folder)
{
    const char *path = json_get_string(descent->context->hello, "record");
    if (!path || descent->spec.cached_only || descent->on_rung)
        return;
    descent->basis.holds = false; /* The next run may record in a new file of the same name. */
    struct kiln_error problem;
    if (descent->context->foreign)
        error_set(&problem, KILN_FORBIDDEN, "the daemon does not share this client's files");
    else if (recorder_add(path, json, descent->spec.target.id, folder, &problem))
        return;
    error_prefix(&problem, "KILN_RECORD is not in force");
    verdict_add_notice(&descent->verdict, &problem);
}

bool intake_read_spec(struct descent *descent, struct kiln_error *error)
{
    const struct wire_frame *frame = descent->frame;
    struct context *context = descent->context;
    struct kiln_error refusal;
    struct spec_scope scope = {
        .folder = frame->data_size > 0 && frame->data[0] == '/' ? frame->data : NULL,
        .template_path = json_object_get(context->hello, "template_path"),
        .force_reference = json_object_get(context->hello, "force_reference"),
        .refusal_of_paths = intake_allows_paths(context, &refusal) ? NULL : &refusal,
    };
    descent->has_spec = true;
    descent->basis =
        (struct memo_basis){watch_refresh(), cache_epoch(context->cache), .holds = true};
    json_auto_t *json = fields_parse(frame->json, frame->json_size, error);
    /* A verbatim spec names no path, but its toolchain is one of the client's files. */
    if (json_get_boolean(json, "verbatim") && !intake_allows_paths(context, error))
        return false;
    if (json_object_get(json, "template") && !context_check_template_path(context, error))
        return false;
    if (!json || !spec_read(&descent->spec, json, &scope, error))
        return false;
    verdict_init(&descent->verdict, &descent->spec, context);
    record_spec(descent, json, scope.folder);
    if (!names_paths(&descent->spec.ladder))
        return true;
    descent->basis.holds = false;
    return intake_allows_paths(context, error);
}
