/* The command that returns once what the daemon writes in the background is written. */
#include "daemon/commands/commands.h"

static void flush_store(struct call *call)
{
    cache_flush(call->ticket.server->cache);
    json_object_set_new(call->answer, "remote", json_null());
}

const struct daemon_command daemon_flush = {.name = "flush", .work = flush_store};
