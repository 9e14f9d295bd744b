#include "tools/kiln/cli/overwrite.h"

#include "tools/kiln/cli/command.h"

void overwrite_refuse_other_kinds(const char *path, const char *kind, const char *const *signatures)
{
    /* A pipe or a device has no size, like a file that is empty or absent. */
    if (!path || stamp_of_path(path).size == 0)
        return;
    char start[128] = "";
    FILE *file = fopen(path, "re");
    if (file) {
        start[fread(start, 1, sizeof start - 1, file)] = '\0';
        fclose(file);
    }
    for (; *signatures; signatures++) {
        if (text_starts_with(start, *signatures))
            return;
    }
    command_refuse("that would write over %s, which is no %s; name another file, or remove it",
                   path, kind);
}
