#include "templates/unit/unit.h"

#include <fnmatch.h>

const char *const dialect_names[] = {
    [DIALECT_AUTO] = "auto", [DIALECT_HIP] = "hip", [DIALECT_CUDA] = "cuda", NULL};

struct unit *unit_new(const struct target *target, const char *name, const char *variant)
{
    struct unit *unit = must_alloc(sizeof *unit);
    atomic_init(&unit->references, 1);
    unit->target = *target;
    unit->name = must_copy(name);
    unit->variant = must_copy(variant);
    return unit;
}

struct unit *unit_ref(struct unit *unit)
{
    atomic_fetch_add(&unit->references, 1);
    return unit;
}

void unit_unref(struct unit *unit)
{
    if (!unit || atomic_fetch_sub(&unit->references, 1) > 1)
        return;
    for (size_t i = 0; i < unit->file_count; i++) {
        free(unit->files[i].name);
        free(unit->files[i].data);
    }
    free(unit->files);
    free(unit->name);
    free(unit->folder);
    free(unit->family);
    free(unit->variant);
    strings_clear(&unit->include_dirs);
    strings_clear(&unit->pre_dirs);
    map_clear(&unit->defines);
    strings_clear(&unit->options);
    strings_clear(&unit->names);
    json_decref(unit->params);
    free(unit);
}

const struct unit_file *unit_find_file(const struct unit *unit, const char *name)
{
    for (size_t i = 0; i < unit->file_count; i++) {
        if (text_equals(unit->files[i].name, name))
            return &unit->files[i];
    }
    return NULL;
}

void unit_add_file(struct unit *unit, const char *name, const char *data, size_t size)
{
    struct unit_file *file = (struct unit_file *)unit_find_file(unit, name);
    if (!file) {
        unit->files = must_resize(unit->files, unit->file_count + 1, sizeof *unit->files);
        file = &unit->files[unit->file_count++];
        *file = (struct unit_file){.name = must_copy(name)};
    }
    free(file->data);
    file->data = must_copy_bytes(data, size);
    file->size = size;
}

bool unit_is_built_in(const struct unit *unit)
{
    return unit->prelude == PRELUDE_LEAN && !unit->folder;
}

bool unit_names_paths(const struct unit *unit)
{
    return unit->folder || unit->include_dirs.count > 0 || unit->pre_dirs.count > 0;
}

bool unit_mentions(const struct unit *unit, const char *text)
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

bool unit_may_be_cuda(const struct unit *unit)
{
    if (unit->target.arch->vendor == VENDOR_NVIDIA)
        return true;
    if (unit->dialect != DIALECT_AUTO)
        return unit->dialect == DIALECT_CUDA;
    /* TensorFlow and Paddle name their CUDA files .cu.cc and .cu.h. */
    return fnmatch("*.cu@(|h|.cc|.cpp|.h)", unit->name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}
