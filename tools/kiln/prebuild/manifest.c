#include "tools/kiln/prebuild/manifest.h"

#include "templates/spec/spec.h"

/* In these fields of an entry, a list stands for each of its values. */
static const char *const groups[] = {"params", "defines"};

struct reader {
    struct manifest *manifest;
    const char *folder;
    struct strings targets; /* An entry that names no targets gets these. */
    bool is_overridden;     /* `targets` come from --arch, and limit an entry's own too. */
    json_t *label_counts;
};

/* ---- Targets ---- */

/* The field may be a text or a list of texts. */
static bool read_targets(const json_t *object, const char *field, struct strings *targets,
                         struct kiln_error *error)
{
    const char *text = json_get_string(object, field);
    AUTO_STRINGS list = {0};
    if (!text && !fields_strings(object, field, &list, error))
        return false;
    bool valid = !text || target_parse_list(text, targets, error);
    for (size_t i = 0; valid && i < list.count; i++)
        valid = target_parse_list(list.items[i], targets, error);
    return valid || error_prefix(error, "%s", field);
}

/* Adds to `found` the `targets` that any of `names` covers. gfx942 covers gfx942:xnack- too. */
static void add_covered(struct strings *found, const struct strings *targets,
                        const struct strings *names)
{
    STRINGS_FOR_EACH (id, targets) {
        struct target target;
        target_parse(id, &target, NULL);
        STRINGS_FOR_EACH (name, names) {
            struct target named;
            if (target_parse(name, &named, NULL) && target_serves(&named, &target))
                strings_add_unique(found, id);
        }
    }
}

static bool choose_targets(const struct reader *reader, const json_t *entry,
                           struct strings *targets, struct kiln_error *error)
{
    AUTO_STRINGS own = {0};
    if (!read_targets(entry, "arch", &own, error))
        return false;
    if (own.count == 0 && reader->targets.count == 0)
        return error_set(
            error, KILN_BAD_SPEC,
            "no target is given; set the manifest's 'arch', or pass --arch (see 'kiln arches')");
    if (own.count > 0 && reader->is_overridden)
        add_covered(targets, &reader->targets, &own);
    else
        strings_add_all(targets, own.count > 0 ? &own : &reader->targets);
    return true;
}

/* `allow_fallback` is true, false, or the targets on which a fallback is allowed. */
static bool choose_fallback_targets(const json_t *entry, const struct strings *targets,
                                    struct strings *allowed, struct kiln_error *error)
{
    bool everywhere = false;
    AUTO_STRINGS names = {0};
    if (!fields_as_boolean(json_object_get(entry, "allow_fallback"), &everywhere) &&
        !read_targets(entry, "allow_fallback", &names, error))
        return false;
    add_covered(allowed, targets, everywhere ? targets : &names);
    return true;
}

/* ---- Multiplying out an entry's lists ---- */

/* Counts the entry's combinations of values, but stops multiplying past MANIFEST_MAX_BUILDS. */
static bool count_combinations(const json_t *entry, size_t *count, struct kiln_error *error)
{
    *count = 1;
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        const char *name = NULL;
        json_t *values = NULL;
        json_object_foreach (json_object_get(entry, groups[i]), name, values) {
            if (json_is_array(values) && json_array_size(values) == 0)
                return error_set(error, KILN_BAD_SPEC, "%s: '%s' lists no value", groups[i], name);
            if (json_is_array(values) && *count <= MANIFEST_MAX_BUILDS)
                *count *= json_array_size(values);
        }
    }
    return true;
}

/* Returns the spec of one of the entry's `count` combinations. The last list varies fastest. */
static json_t *pick_combination(const json_t *entry, size_t number, size_t count)
{
    json_t *spec = json_copy((json_t *)entry);
    json_object_del(spec, "allow_fallback");
    json_object_del(spec, "folder");
    size_t stride = count;
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        json_t *picked = json_copy(json_object_get(entry, groups[i]));
        const char *name = NULL;
        json_t *values = NULL;
        json_object_foreach (json_object_get(entry, groups[i]), name, values) {
            size_t size = json_array_size(values);
            if (size == 0)
                continue;
            stride /= size;
            json_object_set(picked, name, json_array_get(values, number / stride % size));
        }
        json_object_set_new(spec, groups[i], picked);
    }
    return spec;
}

/* Adds " name=value" for the spec's settings that come from lists, or else for the others. */
static void add_settings(struct buffer *label, const json_t *entry, const json_t *spec,
                         bool from_lists)
{
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        const json_t *given = json_object_get(entry, groups[i]);
        const char *name = NULL;
        json_t *value = NULL;
        json_object_foreach (json_object_get(spec, groups[i]), name, value) {
            if (json_is_array(json_object_get(given, name)) != from_lists)
                continue;
            AUTO_FREE char *as_json = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
            const char *text = json_string_value(value);
            buffer_printf(label, " %s=%s", name, text ? text : as_json);
        }
    }
}

/* Names a spec for people, with what varies first. A repeated label gets a number. */
static char *make_label(struct reader *reader, const json_t *entry, const json_t *spec)
{
    const char *title = json_get_string(spec, "template");
    title = title ? title : json_get_string(spec, "file");
    title = title ? title : json_get_string(spec, "name");
    struct buffer label = {0};
    buffer_printf(&label, "%s", title ? title : "source");
    add_settings(&label, entry, spec, true);
    add_settings(&label, entry, spec, false);
    if (json_get_string(spec, "variant"))
        buffer_printf(&label, " (%s)", json_get_string(spec, "variant"));

    int64_t uses = json_get_integer(reader->label_counts, label.text) + 1;
    json_object_set_new(reader->label_counts, label.text, json_integer(uses));
    if (uses > 1)
        buffer_printf(&label, " #%" PRId64, uses);
    return label.text;
}

/* ---- The whole manifest ---- */

static bool read_entry(struct reader *reader, const json_t *entry, size_t index,
                       struct kiln_error *error)
{
    static const char *const fields[] = {SPEC_FIELDS, "allow_fallback", "folder", NULL};
    const char *folder = ".";
    AUTO_STRINGS targets = {0};
    AUTO_STRINGS fallback_targets = {0};
    size_t count = 0;
    if (!fields_check(entry, fields, error) || !fields_string(entry, "folder", &folder, error) ||
        !choose_targets(reader, entry, &targets, error) ||
        !choose_fallback_targets(entry, &targets, &fallback_targets, error) ||
        !count_combinations(entry, &count, error))
        return false;

    struct manifest *manifest = reader->manifest;
    size_t kernel_count = manifest->kernel_count + count;
    manifest->build_count += count * targets.count;
    if (MAX(manifest->build_count, kernel_count) > MANIFEST_MAX_BUILDS)
        return error_set(error, KILN_TOO_LARGE,
                         "the lists and targets make more than %d builds; split the manifest",
                         MANIFEST_MAX_BUILDS);
    manifest->kernels = must_resize(manifest->kernels, kernel_count, sizeof *manifest->kernels);
    for (size_t i = 0; i < count; i++) {
        struct manifest_kernel *kernel = &manifest->kernels[manifest->kernel_count++];
        *kernel = (struct manifest_kernel){index, .spec = pick_combination(entry, i, count)};
        kernel->label = make_label(reader, entry, kernel->spec);
        kernel->folder = must(path_resolve(reader->folder, folder));
        strings_add_all(&kernel->targets, &targets);
        strings_add_all(&kernel->fallback_targets, &fallback_targets);
    }
    STRINGS_FOR_EACH (target, &targets)
        strings_add_unique(&manifest->targets, target);
    return true;
}

static bool read_entries(struct reader *reader, const json_t *json, struct kiln_error *error)
{
    static const char *const fields[] = {"arch", "kernels", NULL};
    json_t *entries = NULL;
    if (!fields_check(json, fields, error) || !fields_array(json, "kernels", &entries, error) ||
        (!reader->is_overridden && !read_targets(json, "arch", &reader->targets, error)))
        return false;
    strings_add_all(&reader->manifest->targets, &reader->targets);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        if (!read_entry(reader, json_array_get(entries, i), i, error))
            return error_prefix(error, "kernels[%zu]", i);
    }
    return reader->manifest->build_count > 0 ||
           error_set(error, KILN_BAD_SPEC, "'kernels' lists nothing to build for these targets");
}

bool manifest_read(struct manifest *manifest, const char *path, const struct strings *targets,
                   struct kiln_error *error)
{
    *manifest = (struct manifest){.path = path};
    const char *file = text_equals(path, "-") ? "/dev/stdin" : path;
    json_auto_t *json = fields_read(file, error);
    if (!json)
        return false;
    /* A manifest from a pipe is in no folder, so its paths start from the current one. */
    bool is_piped = text_equals(file, "/dev/stdin") || !file_is_regular(file);
    AUTO_FREE char *parent = must(path_parent(is_piped ? "." : path));
    AUTO_FREE char *folder = realpath(parent, NULL);
    if (!folder)
        return error_from_errno(error, "cannot find the folder of %s", path);

    json_auto_t *label_counts = json_object();
    struct reader reader = {manifest, folder, .is_overridden = targets->count > 0, label_counts};
    strings_add_all(&reader.targets, targets);
    bool valid = read_entries(&reader, json, error);
    strings_clear(&reader.targets);
    return valid || error_prefix(error, "%s", path);
}

void manifest_clear(struct manifest *manifest)
{
    for (size_t i = 0; i < manifest->kernel_count; i++) {
        struct manifest_kernel *kernel = &manifest->kernels[i];
        free(kernel->label);
        json_decref(kernel->spec);
        free(kernel->folder);
        strings_clear(&kernel->targets);
        strings_clear(&kernel->fallback_targets);
    }
    free(manifest->kernels);
    strings_clear(&manifest->targets);
}
