#include "templates/cuda_macros.h"

#include "client/base/memory.h"
#include "templates/options.h"

#include <stdio.h>
#include <string.h>

bool cuda_macros_is_named(const struct unit *unit, const char *text)
{
    for (size_t i = 0; i < unit->file_count; i++) {
        if (strstr(unit->files[i].data, text))
            return true;
    }
    AUTO_FREE char *defines = must(json_dumps(unit->defines, 0));
    return strstr(defines, text) != NULL;
}

/* A source that is wholly in memory and never names the macro keeps the key that it has without. */
static bool may_use(const struct unit *unit, const char *macro)
{
    return unit_names_paths(unit) || cuda_macros_is_named(unit, macro);
}

void cuda_macros_add(struct unit *unit, json_t *macros)
{
    AUTO_FREE char *lines = must_copy("");
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (macros, name, value) {
        if (json_object_get(unit->defines, name) || !may_use(unit, name))
            continue;
        AUTO_FREE char *before = lines;
        lines = must_format("%s#undef %s\n#define %s %s\n", before, name, name,
                            json_string_value(value));
    }
    if (!*lines)
        return;
    AUTO_FREE char *text = must_format("#ifndef KILN_DIALECT_HIP\n%s#endif\n", lines);
    unit_add_file(unit, CUDA_MACROS_HEADER, text, strlen(text));
    json_array_insert_new(unit->options, 0, json_string(OPTIONS_PRE_INCLUDE CUDA_MACROS_HEADER));
}
