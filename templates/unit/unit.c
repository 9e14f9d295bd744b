#include "templates/unit/unit.h"

#include <fnmatch.h>

enum { MAX_INCLUDE_DIRS = 256 };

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
    free(unit->library_path);
    free(unit->family);
    free(unit->variant);
    strings_clear(&unit->include_dirs);
    strings_clear(&unit->pre_dirs);
    map_clear(&unit->defines);
    strings_clear(&unit->options);
    strings_clear(&unit->names);
    json_decref(unit->params);
    json_decref(unit->form_inputs);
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
    if (!file)
        file = APPEND(unit->files, unit->file_count, (struct unit_file){.name = must_copy(name)});
    free(file->data);
    file->data = must_copy_bytes(data, size);
    file->size = size;
}

bool unit_add_define(struct unit *unit, const char *name, const char *value,
                     struct kiln_error *error)
{
    size_t length = strcspn(name, "(");
    AUTO_FREE char *identifier = must_copy_bytes(name, length);
    bool ends_well = name[length] == '\0' || (text_ends_with(name, ")") && !strpbrk(name, "\r\n"));
    if (!ends_well || !text_is_identifier(identifier))
        return error_set(error, KILN_BAD_SPEC, "'%s' is not a macro's name", name);
    if (value && (strpbrk(value, "\r\n") || text_ends_with(value, "\\")))
        return error_set(error, KILN_BAD_SPEC, "the value of '%s' must be one line", name);
    map_set(&unit->defines, name, value);
    return true;
}

char *unit_resolve_path(const char *folder, const char *path, struct kiln_error *error)
{
    if (!*path || (!folder && path[0] != '/')) {
        error_set(error, KILN_BAD_SPEC, "the path '%s' leads nowhere; give a full one", path);
        return NULL;
    }
    char *resolved = must(path_resolve(folder, path));
    json_auto_t *as_utf8 = json_string(resolved);
    if (as_utf8)
        return resolved;
    error_set(error, KILN_BAD_SPEC, "the path %s is not UTF-8; rename it", resolved);
    free(resolved);
    return NULL;
}

bool unit_add_include(struct unit *unit, const char *folder, const char *path,
                      struct kiln_error *error)
{
    AUTO_FREE char *resolved = unit_resolve_path(folder, path, error);
    if (!resolved)
        return false;
    for (size_t end = strlen(resolved); end > 1 && resolved[end - 1] == '/'; end--)
        resolved[end - 1] = '\0';
    /* As in any compiler, system folders stay behind the C++ library, which wraps their headers. */
    bool is_system =
        text_equals(resolved, "/usr/include") || text_equals(resolved, "/usr/local/include");
    if (!is_system)
        strings_add_unique(&unit->include_dirs, resolved);
    return unit->include_dirs.count <= MAX_INCLUDE_DIRS ||
           error_set(error, KILN_TOO_LARGE, "a spec has %d include folders at most",
                     MAX_INCLUDE_DIRS);
}

bool unit_add_name(struct unit *unit, const char *expression, struct kiln_error *error)
{
    if (expression[strspn(expression, " &()")] == '\0' || strpbrk(expression, "\"\r\n"))
        return error_set(error, KILN_BAD_SPEC, "'%s' is no name expression, such as 'fill<float>'",
                         expression);
    /* The names stay sorted and distinct, so that their order in a spec does not change the key. */
    size_t place = 0;
    while (place < unit->names.count && strcmp(unit->names.items[place], expression) < 0)
        place++;
    if (!text_equals(strings_get(&unit->names, place), expression))
        strings_insert(&unit->names, place, expression);
    return true;
}

bool unit_read_ptx_mode(struct unit *unit, const json_t *spec, struct kiln_error *error)
{
    const char *name = NULL;
    enum ptx_mode mode = PTX_EXACT;
    if (!fields_string(spec, "ptx", &name, error) || !ptx_mode_parse("ptx", name, &mode, error))
        return false;
    if (unit->target.arch->vendor == VENDOR_AMD && unit->prelude == PRELUDE_SHIMS &&
        !unit_is_built_in(unit))
        unit->ptx = mode;
    return true;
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
