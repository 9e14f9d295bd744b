#include "daemon/runtime/notices.h"

#include "templates/family/family.h"

/* A misspelt name would leave running the very kernel that its user distrusts. The event loop reads
 * no folders, so a client with families of its own goes unchecked. */
static void check_forced_references(const struct hello *hello, struct strings *notices)
{
    if (hello->force_reference.count == 0 || hello->template_path.count > 0)
        return;
    AUTO_STRINGS families = family_list_names(&hello->template_path);
    STRINGS_FOR_EACH (name, &hello->force_reference) {
        if (!text_equals(name, "all") && !strings_contain(&families, name))
            strings_addf(notices,
                         "KILN_FORCE_REFERENCE names '%s', which is no template; "
                         "'kiln templates' lists them",
                         name);
    }
}

static void check_daemon(const struct hello *hello, const struct config *config,
                         struct strings *notices)
{
    if (hello->network_file_system)
        strings_addf(notices,
                     "the cache folder is on %s, where a store is not safe, so %s stands in for "
                     "it; set KILN_DIR to a local disk, and share kernels with KILN_REMOTE",
                     hello->network_file_system, config->cache_folder);
    if (hello->version && !text_equals(hello->version, KILN_VERSION))
        strings_addf(notices,
                     "this is Kiln %s, and its daemon is of " KILN_VERSION
                     "; after 'kiln stop', the next request starts its own",
                     hello->version);
    if (hello->max_bytes != 0 && hello->max_bytes != config->max_bytes)
        strings_addf(notices,
                     "KILN_MAX_SIZE is not in force: the running daemon keeps %" PRId64
                     " bytes; run 'kiln stop' to change that",
                     config->max_bytes);
}

char *notices_of_context(const struct context *context, const struct config *config)
{
    const struct hello *hello = &context->hello;
    AUTO_STRINGS notices = {0};
    if (context->uses_remote && !remote_options_are_usable(&config->remote))
        strings_addf(&notices, "KILN_REMOTE is not in force: %s; then run 'kiln stop'",
                     config->remote.problem.message);
    check_forced_references(hello, &notices);
    check_daemon(hello, config, &notices);
    if (hello->gfx_override)
        strings_addf(&notices,
                     "HSA_OVERRIDE_GFX_VERSION is '%.40s', so AMD GPUs may report another "
                     "processor than they are; kernels built for that one may give wrong numbers",
                     hello->gfx_override);
    return notices.count > 0 ? strings_join(&notices, "; also, ") : NULL;
}
