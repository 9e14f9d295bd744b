#include "templates/options/cuda_macros.h"

#include "client/base/base.h"
#include "templates/options/options.h"

bool cuda_macros_is_named(const struct unit *unit, const char *text)
{
    for (size_t i = 0; i < unit->file_count; i++) {
        if (strstr(unit->files[i].data, text))
            return true;
    }
    MAP_FOR_EACH (macro, &unit->defines) {
        if (strstr(macro->key, text) || (macro->value && strstr(macro->value, text)))
            return true;
    }
    return false;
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
        if (map_find(&unit->defines, name) || !may_use(unit, name))
            continue;
        AUTO_FREE char *before = lines;
        lines = must_format("%s#undef %s\n#define %s %s\n", before, name, name,
                            json_string_value(value));
    }
    if (!*lines)
        return;
    AUTO_FREE char *text = must_format("#ifndef KILN_DIALECT_HIP\n%s#endif\n", lines);
    unit_add_file(unit, CUDA_MACROS_HEADER, text, strlen(text));
    strings_insert(&unit->options, 0, OPTIONS_PRE_INCLUDE CUDA_MACROS_HEADER);
}
