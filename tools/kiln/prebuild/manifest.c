#include "tools/kiln/prebuild/manifest.h"

#include "arch/arch.h"
#include "client/base/base.h"
#include "templates/spec/spec.h"
#include "tools/kiln/prebuild/matrix.h"

/* What a kernel may say in a manifest, and not in a spec. */
static const char *const own_fields[] = {"allow_fallback", "folder", NULL};

struct reader {
    struct manifest *manifest;
    const char *folder;
    json_t *targets; /* For a kernel that names none. */
    bool overridden; /* They are the only ones wanted. */
    json_t *labels;  /* How often each was given. */
};

static void add_distinct(json_t *list, const json_t *more)
{
    for (size_t i = 0; i < json_array_size(more); i++) {
        if (!json_array_has_string(list, json_string_value(json_array_get(more, i))))
            json_array_append(list, json_array_get(more, i));
    }
}

bool manifest_add_targets(json_t *targets, const char *text, struct kiln_error *error)
{
    json_auto_t *more = target_parse_list(text, error);
    add_distinct(targets, more);
    return more != NULL;
}

static bool read_targets(const json_t *object, const char *field, json_t *targets,
                         struct kiln_error *error)
{
    const char *text = json_get_string(object, field);
    json_t *list = NULL;
    if (!text && !fields_strings(object, field, &list, error))
        return false;
    bool valid = !text || manifest_add_targets(targets, text, error);
    for (size_t i = 0; valid && i < json_array_size(list); i++)
        valid = manifest_add_targets(targets, json_string_value(json_array_get(list, i)), error);
    return valid || error_prefix(error, "%s", field);
}

/* Those of `targets` that `named` stands for: gfx942 names gfx942:xnack- too. */
static json_t *among(const json_t *targets, const json_t *named)
{
    json_t *found = json_array();
    for (size_t i = 0; i < json_array_size(targets); i++) {
        struct target target;
        struct target name;
        bool is_named = false;
        target_parse(json_string_value(json_array_get(targets, i)), &target, NULL);
        for (size_t j = 0; j < json_array_size(named) && !is_named; j++)
            is_named = target_parse(json_string_value(json_array_get(named, j)), &name, NULL) &&
                       target_serves(&name, &target);
        if (is_named)
            json_array_append(found, json_array_get(targets, i));
    }
    return found;
}

static json_t *choose_targets(const struct reader *reader, const json_t *entry,
                              struct kiln_error *error)
{
    json_auto_t *own = json_array();
    if (!read_targets(entry, "arch", own, error))
        return NULL;
    if (json_array_size(own) > 0)
        return reader->overridden ? among(reader->targets, own) : json_incref(own);
    if (json_array_size(reader->targets) > 0)
        return json_incref(reader->targets);
    error_set(error, KILN_BAD_SPEC,
              "no target is given; set the manifest's 'arch', or pass --arch (see 'kiln arches')");
    return NULL;
}

static json_t *choose_fallible(const json_t *entry, json_t *targets, struct kiln_error *error)
{
    const json_t *allowed = json_object_get(entry, "allow_fallback");
    bool everywhere = false;
    if (fields_as_boolean(allowed, &everywhere))
        return everywhere ? json_incref(targets) : json_array();
    json_auto_t *named = json_array();
    return read_targets(entry, "allow_fallback", named, error) ? among(targets, named) : NULL;
}

static bool check_entry(const json_t *entry, struct kiln_error *error)
{
    size_t count = 0;
    while (spec_fields[count])
        count++;
    AUTO_FREE const char **known = must_alloc(count * sizeof *known + sizeof own_fields);
    memcpy(mempcpy(known, spec_fields, count * sizeof *known), own_fields, sizeof own_fields);
    return fields_check(entry, known, error);
}

static json_t *distinct_label(struct reader *reader, const char *label)
{
    json_int_t uses = json_get_integer(reader->labels, label) + 1;
    json_object_set_new(reader->labels, label, json_integer(uses));
    return uses == 1 ? json_string(label) : json_sprintf("%s #%d", label, (int)uses);
}

static bool add_kernels(struct reader *reader, const json_t *entry,
                        const struct manifest_kernel *common, struct kiln_error *error)
{
    struct manifest *manifest = reader->manifest;
    size_t count = matrix_size(entry, MANIFEST_MAX_BUILDS, error);
    if (count == 0)
        return false;
    manifest->builds += count * json_array_size(common->targets);
    if (MAX(manifest->builds, manifest->count + count) > MANIFEST_MAX_BUILDS)
        return error_set(error, KILN_TOO_LARGE,
                         "the lists and targets make more than %d builds; split the manifest",
                         MANIFEST_MAX_BUILDS);
    manifest->kernels =
        must_resize(manifest->kernels, manifest->count + count, sizeof *manifest->kernels);
    for (size_t i = 0; i < count; i++) {
        json_t *spec = matrix_pick(entry, i);
        AUTO_FREE char *label = matrix_label(entry, spec);
        for (const char *const *field = own_fields; *field; field++)
            json_object_del(spec, *field);
        manifest->kernels[manifest->count++] = (struct manifest_kernel){
            .index = common->index,
            .label = distinct_label(reader, label),
            .spec = spec,
            .folder = json_incref(common->folder),
            .targets = json_incref(common->targets),
            .fallible = json_incref(common->fallible),
        };
    }
    add_distinct(manifest->targets, common->targets);
    return true;
}

static bool read_entry(struct reader *reader, const json_t *entry, size_t index,
                       struct kiln_error *error)
{
    const char *start = ".";
    if (!check_entry(entry, error) || !fields_string(entry, "folder", &start, error))
        return false;
    AUTO_FREE char *path = must(path_resolve(reader->folder, start));
    json_auto_t *folder = json_string_nocheck(path);
    json_auto_t *targets = choose_targets(reader, entry, error);
    json_auto_t *fallible = targets ? choose_fallible(entry, targets, error) : NULL;
    struct manifest_kernel common = {index, .folder = folder, targets, fallible};
    return fallible && add_kernels(reader, entry, &common, error);
}

static bool read_whole(struct reader *reader, const json_t *json, struct kiln_error *error)
{
    static const char *const fields[] = {"arch", "kernels", NULL};
    json_t *kernels = NULL;
    if (!fields_check(json, fields, error) || !fields_array(json, "kernels", &kernels, error) ||
        (!reader->overridden && !read_targets(json, "arch", reader->targets, error)))
        return false;
    add_distinct(reader->manifest->targets, reader->targets);
    for (size_t i = 0; i < json_array_size(kernels); i++) {
        if (!read_entry(reader, json_array_get(kernels, i), i, error))
            return error_prefix(error, "kernels[%zu]", i);
    }
    return reader->manifest->builds > 0 ||
           error_set(error, KILN_BAD_SPEC, "'kernels' lists nothing to build for these targets");
}

bool manifest_read(struct manifest *manifest, const char *path, const json_t *targets,
                   struct kiln_error *error)
{
    *manifest = (struct manifest){.path = path, .targets = json_array()};
    const char *file = text_equals(path, "-") ? "/dev/stdin" : path;
    json_auto_t *json = fields_read(file, error);
    if (!json)
        return false;
    /* One that comes through a pipe is in no folder, so its paths start from the current one. */
    bool is_piped = text_equals(file, "/dev/stdin") || !file_is_regular(file);
    AUTO_FREE char *parent = must(path_parent(is_piped ? "." : path));
    AUTO_FREE char *folder = realpath(parent, NULL);
    if (!folder)
        return error_from_errno(error, "cannot find the folder of %s", path);
    json_auto_t *chosen = json_copy((json_t *)targets);
    json_auto_t *labels = json_object();
    struct reader reader = {manifest, folder, chosen, json_array_size(chosen) > 0, labels};
    return read_whole(&reader, json, error) || error_prefix(error, "%s", path);
}

void manifest_clear(struct manifest *manifest)
{
    for (size_t i = 0; i < manifest->count; i++) {
        struct manifest_kernel *kernel = &manifest->kernels[i];
        json_decref(kernel->label);
        json_decref(kernel->spec);
        json_decref(kernel->folder);
        json_decref(kernel->targets);
        json_decref(kernel->fallible);
    }
    free(manifest->kernels);
    json_decref(manifest->targets);
}
