#include "daemon/remote_report.h"

#include "client/base/fields.h"
#include "client/base/memory.h"
#include "client/base/text.h"
#include "client/error.h"

#define REMEDY "; run 'kiln stop' to change that"

json_t *remote_report_state(const struct server *server)
{
    const struct remote_options *options = &server->config->remote;
    if (server->remote)
        return remote_describe(server->remote);
    if (!options->public_url)
        return json_null();
    return json_pack("{s:o, s:s, s:o}", "url", text_to_json(options->public_url), "state",
                     "misconfigured", "problem", text_to_json(options->problem.message));
}

bool remote_report_is_well(const json_t *state, struct kiln_error *problem)
{
    const char *message = json_get_string(state, "problem");
    return !message || error_set(problem, KILN_IO_ERROR, "remote %s: %s",
                                 json_get_string(state, "url"), message);
}

char *remote_report_notice(const json_t *hello, const struct remote_options *options)
{
    const char *wanted = json_get_string(hello, "remote");
    const json_t *read_only = json_object_get(hello, "remote_read_only");
    if (wanted && !text_equals(wanted, options->public_url))
        return must_format("KILN_REMOTE is not in force: the running daemon uses %s" REMEDY,
                           options->public_url ? options->public_url : "no remote");
    if (!options->public_url)
        return NULL;
    if (!remote_options_are_usable(options))
        return must_format("KILN_REMOTE is not in force: %s; then run 'kiln stop'",
                           options->problem.message);
    if (json_get_boolean(hello, "remote_signed") && !options->secret)
        return must_copy("KILN_REMOTE_SECRET is not in force: the running daemon takes entries "
                         "that are not signed" REMEDY);
    if (read_only && json_is_true(read_only) != options->read_only)
        return must_format("KILN_REMOTE_READ_ONLY is not in force: the running daemon %s" REMEDY,
                           options->read_only ? "only reads" : "also writes");
    return NULL;
}
