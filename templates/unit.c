#include "templates/unit.h"

#include "client/base/memory.h"
#include "client/base/text.h"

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
    unit->include_dirs = json_array();
    unit->pre_dirs = json_array();
    unit->defines = json_object();
    unit->options = json_array();
    unit->names = json_array();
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
    json_decref(unit->include_dirs);
    json_decref(unit->pre_dirs);
    json_decref(unit->defines);
    json_decref(unit->options);
    json_decref(unit->names);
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

bool unit_names_paths(const struct unit *unit)
{
    return unit->folder || json_array_size(unit->include_dirs) > 0 ||
           json_array_size(unit->pre_dirs) > 0;
}

bool unit_may_be_cuda(const struct unit *unit)
{
    if (unit->target.arch->vendor == VENDOR_NVIDIA)
        return true;
    if (unit->dialect != DIALECT_AUTO)
        return unit->dialect == DIALECT_CUDA;
    /* TensorFlow and Paddle name theirs .cu.cc and .cu.h. */
    return fnmatch("*.cu@(|h|.cc|.cpp|.h)", unit->name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}
