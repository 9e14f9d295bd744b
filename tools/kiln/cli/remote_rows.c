#include "tools/kiln/cli/remote_rows.h"

#include "client/base/base.h"

void remote_rows_add(struct table *table, const json_t *answer)
{
    const json_t *remote = json_object_get(answer, "remote");
    if (!json_is_object(remote))
        return;
    const char *problem = json_get_string(remote, "problem");
    table_add(table, "remote");
    table_add(table, "%s%s%s", json_get_string(remote, "url"),
              json_get_boolean(remote, "signed") ? ", signed" : "",
              json_get_boolean(remote, "read_only") ? ", read-only" : "");
    table_add(table, "remote state");
    table_add(table, "%s%s%s", json_get_string(remote, "state"), problem ? ": " : "",
              problem ? problem : "");
    table_add(table, "remote entries");
    table_add(table, "%" PRId64 " read, %" PRId64 " refused, %" PRId64 " written, %" PRId64 " lost",
              json_get_integer(remote, "hits"), json_get_integer(remote, "refused"),
              json_get_integer(remote, "writes"), json_get_integer(remote, "lost_writes"));
}
