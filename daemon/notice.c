#include "daemon/notice.h"

#include "client/base/fields.h"
#include "client/base/memory.h"
#include "client/base/text.h"
#include "daemon/remote_report.h"
#include "templates/catalog.h"

#include <inttypes.h>

/* A misspelt name would leave running the very kernel that its user distrusts. */
static char *name_unknown_family(const json_t *hello)
{
    const json_t *forced = json_object_get(hello, "force_reference");
    if (!forced || json_array_size(json_object_get(hello, "template_path")) > 0)
        return NULL;
    json_auto_t *known = catalog_names(NULL);
    for (size_t i = 0; i < json_array_size(forced); i++) {
        const char *name = json_string_value(json_array_get(forced, i));
        if (!text_equals(name, "all") && !json_array_has_string(known, name))
            return must_format("KILN_FORCE_REFERENCE names '%s', which is no template; "
                               "'kiln templates' lists them",
                               name);
    }
    return NULL;
}

char *notice_for_hello(const json_t *hello, const struct config *config)
{
    char *of_remote = remote_report_notice(hello, &config->remote);
    if (of_remote)
        return of_remote;
    char *of_forcing = name_unknown_family(hello);
    if (of_forcing)
        return of_forcing;
    const char *file_system = json_get_string(hello, "network_file_system");
    if (file_system)
        return must_format(
            "the cache folder is on %s, where a store is not safe, so %s stands in for it; set "
            "KILN_DIR to a local disk, and share kernels with KILN_REMOTE",
            file_system, config->cache_folder);
    const char *version = json_get_string(hello, "version");
    if (version && !text_equals(version, KILN_VERSION))
        return must_format("this is Kiln %s, and its daemon is of " KILN_VERSION
                           "; after 'kiln stop', the next request starts its own",
                           version);
    int64_t max_bytes = json_get_integer(hello, "max_bytes");
    if (max_bytes == 0 || max_bytes == config->max_bytes)
        return NULL;
    return must_format("KILN_MAX_SIZE is not in force: the running daemon keeps %" PRId64
                       " bytes; run 'kiln stop' to change that",
                       config->max_bytes);
}
