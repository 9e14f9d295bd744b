#include "client/protocol/pass.h"

#include "client/base/paths.h"
#include "client/protocol/pass_counts.h"

bool pass_set(struct pass *pass, const char *reason, const char *format, ...)
{
    pass->reason = reason;
    FORMAT_INTO(pass->detail, format);
    return false;
}

bool pass_out_of_memory(struct pass *pass)
{
    return pass_set(pass, kiln_class_name(KILN_OUT_OF_MEMORY), "memory ran out");
}

void pass_count(const char *tool, const struct pass *pass)
{
    AUTO_FREE char *cache_folder = paths_cache_folder(variable_get("KILN_DIR"), NULL, NULL);
    if (cache_folder)
        pass_counts_add(cache_folder, tool, pass->reason, pass->detail);
}
