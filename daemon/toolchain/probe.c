#include "daemon/toolchain/toolchain.h"

#include "cache/keys/watch.h"

#include <glob.h>

/* Escapes a folder's name, so that glob() does not take any part of it for a pattern. */
static char *escape_for_glob(const char *folder)
{
    char *escaped = must_alloc(2 * strlen(folder) + 1);
    for (char *to = escaped; *folder; folder++) {
        if (strchr("*?[\\", *folder))
            *to++ = '\\';
        *to++ = *folder;
    }
    return escaped;
}

char *probe_path(const char *folder, const char *pattern)
{
    AUTO_FREE char *escaped = escape_for_glob(folder);
    AUTO_FREE char *full = must_format("%s/%s", escaped, pattern);
    glob_t matches = {0};
    const char *highest = NULL;
    if (glob(full, GLOB_NOSORT, NULL, &matches) == 0) {
        for (size_t i = 0; i < matches.gl_pathc; i++) {
            if (!highest || strverscmp(matches.gl_pathv[i], highest) > 0)
                highest = matches.gl_pathv[i];
        }
    }
    /* The path is watched before its links are resolved, so that a link which is pointed elsewhere
     * counts as a change. */
    if (highest)
        watch_path(highest);
    char *resolved = highest ? realpath(highest, NULL) : NULL;
    globfree(&matches);
    return resolved;
}

char *probe_first(const char *folder, const char *const *patterns)
{
    char *found = NULL;
    for (; *patterns && !found; patterns++)
        found = probe_path(folder, *patterns);
    return found;
}

const char *probe_version(const char *library)
{
    const char *suffix = strstr(path_name(library), ".so.");
    return suffix ? suffix + strlen(".so.") : "";
}
