/* The command that returns once what the daemon writes in the background is written. */
#include "daemon/commands/commands.h"
#include "daemon/remote_report.h"

static void await_uploads(struct call *call)
{
    remote_flush(call->ticket.server->remote);
}

static void flush_store(struct call *call)
{
    cache_flush(call->ticket.server->cache);
    if (call->ticket.server->remote)
        call->wait = await_uploads;
}

static void report(struct call *call)
{
    json_object_set_new(call->answer, "remote", remote_report_state(call->ticket.server));
}

const struct daemon_command daemon_flush = {"flush", flush_store, report};
