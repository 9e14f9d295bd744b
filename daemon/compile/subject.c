#include "daemon/compile/subject.h"

#include "arch/embedded.h"
#include "cache/keys/contents.h"
#include "client/base/memory.h"
#include "client/error.h"
#include "daemon/recipe/recipe.h"

#include <pthread.h>
#include <string.h>

static struct digest shims_digest;

static void hash_shims(void)
{
    struct hasher *hasher = digest_begin();
    for (size_t i = 0; i < embedded_shims.count; i++) {
        const struct embedded_file *file = &embedded_shims.files[i];
        uint64_t size = file->size;
        digest_add(hasher, file->path, strlen(file->path) + 1);
        digest_add(hasher, &size, sizeof size);
        digest_add(hasher, file->data, file->size);
    }
    shims_digest = digest_finish(hasher);
}

json_t *subject_kiln_inputs(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, hash_shims);
    return json_pack("{s:o, s:i}", "shims", digest_to_json(&shims_digest), "recipe",
                     RECIPE_VERSION);
}

static void add_roots(json_t *roots, char letter, const json_t *folders)
{
    for (size_t i = 0; i < json_array_size(folders); i++) {
        AUTO_FREE char *name = must_format("%c%zu", letter, i);
        json_object_set(roots, name, json_array_get(folders, i));
    }
}

static json_t *list_roots(const struct unit *unit)
{
    json_t *roots = json_object();
    if (unit->folder)
        json_object_set_new(roots, "src", json_string(unit->folder));
    add_roots(roots, 'I', unit->include_dirs);
    add_roots(roots, 'P', unit->pre_dirs);
    return roots;
}

static json_t *digest_files(struct subject *subject)
{
    json_t *digests = json_object();
    for (size_t i = 0; i < subject->unit->file_count; i++) {
        const struct unit_file *file = &subject->unit->files[i];
        struct digest digest = digest_of_bytes(file->data, file->size);
        json_object_set_new(digests, file->name, digest_to_json(&digest));
        subject->tells_time = subject->tells_time || contents_tell_time(file->data, file->size);
    }
    return digests;
}

static bool defines_tell_time(json_t *defines)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (defines, name, value) {
        if (json_is_string(value) &&
            contents_tell_time(json_string_value(value), json_string_length(value)))
            return true;
    }
    return false;
}

/* Bundles of earlier releases are found by these. A new one must be left out at its default. */
static void add_unit_inputs(struct subject *subject)
{
    const struct unit *unit = subject->unit;
    json_object_update_new(subject->inputs,
                           json_pack("{s:s, s:o, s:O, s:O, s:O, s:i, s:i, s:s, s:i}", "name",
                                     unit->name, "headers", digest_files(subject), "defines",
                                     unit->defines, "options", unit->options, "names", unit->names,
                                     "include_dirs", (int)json_array_size(unit->include_dirs),
                                     "prelude", (int)unit->prelude, "dialect",
                                     dialect_names[unit->dialect], "cuda_arch", unit->cuda_arch));
    if (unit->asks_for_default_cuda_arch)
        json_object_set_new(subject->inputs, "default_cuda_arch", json_true());
    subject->tells_time = subject->tells_time || defines_tell_time(unit->defines);
}

static bool add_main_file(struct subject *subject, struct kiln_error *error)
{
    AUTO_FREE char *path = must_format("%s/%s", subject->unit->folder, subject->unit->name);
    struct contents contents = contents_of_path(path);
    if (contents.stamp.kind == STAMP_ABSENT)
        return error_set(error, KILN_BAD_SPEC, "there is no source file at %s", path);
    if (contents.stamp.kind != STAMP_FILE)
        return error_set(error, KILN_IO_ERROR, "cannot read %s", path);
    json_object_set_new(subject->inputs, "source", digest_to_json(&contents.digest));
    subject->tells_time = contents.tells_time;
    return true;
}

struct subject *subject_new(struct unit *unit, struct kiln_error *error)
{
    struct subject *subject = must_alloc(sizeof *subject);
    atomic_init(&subject->references, 1);
    subject->unit = unit_ref(unit);
    subject->roots = list_roots(unit);
    subject->inputs = subject_kiln_inputs();
    if (unit->folder && !add_main_file(subject, error)) {
        subject_unref(subject);
        return NULL;
    }
    add_unit_inputs(subject);
    subject->request = digest_of_json(subject->inputs);
    return subject;
}

struct subject *subject_ref(struct subject *subject)
{
    atomic_fetch_add(&subject->references, 1);
    return subject;
}

void subject_unref(struct subject *subject)
{
    if (!subject || atomic_fetch_sub(&subject->references, 1) > 1)
        return;
    unit_unref(subject->unit);
    json_decref(subject->inputs);
    json_decref(subject->roots);
    free(subject);
}
