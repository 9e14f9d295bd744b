/* Files that the build puts inside the programs. All of it is constant and lives for ever. */
#pragma once

#include <stddef.h>

struct embedded_file {
    const char *path; /* The path within the embedded folder, such as "kiln/prelude.h". */
    const char *data; /* A NUL follows the data, and `size` does not count it. */
    size_t size;
};

/* The files are sorted by path, in strcmp() order. */
struct embedded_files {
    const struct embedded_file *files;
    size_t count;
};

/* Every file under arch/shims/, and the shim headers that the build generates. */
extern const struct embedded_files embedded_shims;

/* Every file in the sub-folders of templates/. */
extern const struct embedded_files embedded_templates;
