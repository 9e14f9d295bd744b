/* The commands that are about the daemon itself. */
#include "client/base/fields.h"
#include "client/base/text.h"
#include "client/error.h"
#include "client/tally.h"
#include "daemon/commands/commands.h"
#include "daemon/context.h"
#include "daemon/remote_report.h"
#include "daemon/request/shipped.h"

#include <unistd.h>

static void read_totals(struct call *call)
{
    struct cache *cache = call->ticket.server->cache;
    cache_flush(cache);
    struct store_totals totals = cache_totals(cache);
    json_object_update_new(
        call->answer, json_pack("{s:I, s:I, s:I, s:I}", "entries", (json_int_t)totals.entries,
                                "pchs", (json_int_t)totals.pchs, "bytes", (json_int_t)totals.bytes,
                                "max_bytes", (json_int_t)cache_max_bytes(cache)));
    json_object_set_new(call->answer, "hiprtc",
                        tally_read(call->ticket.server->config->cache_folder));
}

static void read_counters(struct call *call)
{
    stats_describe(&call->ticket.server->stats, call->answer);
    jobs_describe(call->ticket.server->jobs, call->answer);
    json_object_set_new(call->answer, "remote", remote_report_state(call->ticket.server));
}

const struct daemon_command daemon_stats = {"stats", read_totals, read_counters};

static void add_problem(struct call *call, const struct kiln_error *problem)
{
    json_array_append_new(json_object_get(call->answer, "problems"), error_to_json(problem));
}

static void probe_remote(struct call *call)
{
    remote_probe(call->ticket.server->remote);
}

static bool names_rocm(const struct context *context)
{
    const char *folder = json_get_string(context->hello, "rocm");
    return folder && !text_equals(folder, "none");
}

static void describe_toolchain(struct call *call, const char *field, struct toolchain *toolchain)
{
    json_object_set_new(call->answer, field,
                        toolchain ? layout_to_json(toolchain_layout(toolchain)) : json_null());
}

/* Either vendor's compiler is enough, but a ROCm that the user named must be there. */
static void examine_toolchains(struct call *call)
{
    struct context *context = call->ticket.context;
    struct kiln_error problem;
    struct toolchain *rocm = context_toolchain(context, VENDOR_AMD, &problem);
    struct toolchain *cuda = context_toolchain(context, VENDOR_NVIDIA, NULL);
    describe_toolchain(call, "toolchain", rocm);
    describe_toolchain(call, "cuda_toolchain", cuda);
    if (!rocm && (!cuda || names_rocm(context)))
        add_problem(call, &problem);
    call->toolchain = rocm ? rocm : cuda;
    if (call->toolchain)
        call->order = json_pack("{s:s}", "op", "describe");
}

static void examine(struct call *call)
{
    const struct config *config = call->ticket.server->config;
    json_object_update_new(
        call->answer,
        json_pack("{s:s, s:i, s:o, s:o, s:I, s:I, s:n, s:[], s:s*}", "version", KILN_VERSION, "pid",
                  getpid(), "cache", text_to_json(config->cache_folder), "socket",
                  text_to_json(config->socket), "max_bytes", (json_int_t)config->max_bytes,
                  "max_workers", (json_int_t)config->workers, "toolchain", "problems", "notice",
                  call->ticket.context->notice));
    call->wait = call->ticket.server->remote ? probe_remote : NULL;
    struct kiln_error problem;
    if (!disk_is_well(cache_disk(call->ticket.server->cache), &problem))
        add_problem(call, &problem);
    shipped_verify(call->ticket.context->shipped, json_object_get(call->answer, "problems"));
    examine_toolchains(call);
}

/* A toolchain that does not load is a finding, not a failure of the command. */
static void conclude(struct call *call)
{
    struct server *server = call->ticket.server;
    json_object_set_new(call->answer, "scratch", text_to_json(scratch_choose(server->scratch)));
    if (server->outdated)
        json_object_set_new(call->answer, "notice",
                            json_string("Kiln was upgraded under this daemon; restart it"));
    if (call->error.kind != KILN_CLASS_NONE)
        add_problem(call, &call->error);
    call->error.kind = KILN_CLASS_NONE;
    struct kiln_error problem;
    json_object_set_new(call->answer, "remote", remote_report_state(call->ticket.server));
    if (!remote_report_is_well(json_object_get(call->answer, "remote"), &problem))
        add_problem(call, &problem);
}

const struct daemon_command daemon_doctor = {"doctor", examine, conclude};

static void stop(struct call *call)
{
    json_object_set_new(call->answer, "pid", json_integer(getpid()));
    server_stop(call->ticket.server, "as a client asked");
}

const struct daemon_command daemon_stop = {"stop", NULL, stop};
