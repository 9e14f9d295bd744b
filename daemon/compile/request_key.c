#include "daemon/compile/request_key.h"

#include "cache/keys/contents.h"
#include "daemon/backend/cc/cc.h"
#include "daemon/backend/hiprtc/hiprtc.h"
#include "daemon/backend/nvrtc/nvrtc.h"
#include "daemon/backend/triton/triton.h"
#include "daemon/backend/verbatim/verbatim.h"

const struct backend *const backends[] = {&backend_hiprtc, &backend_verbatim, &backend_nvrtc,
                                          &backend_cc,     &backend_triton,   NULL};
const struct spec_form *const backend_forms[] = {&spec_form_verbatim, &spec_form_cc,
                                                 &spec_form_triton, NULL};

const struct backend *backend_find(enum vendor vendor, const struct spec_form *form)
{
    const struct backend *const *backend = backends;
    while (*backend && ((*backend)->form != form || (!form && (*backend)->vendor != vendor)))
        backend++;
    return *backend;
}

static void add_roots(struct string_map *roots, char letter, const struct strings *folders)
{
    for (size_t i = 0; i < folders->count; i++) {
        AUTO_FREE char *name = must_format("%c%zu", letter, i);
        map_set(roots, name, folders->items[i]);
    }
}

static bool mentions_clock(const struct unit *unit)
{
    for (size_t i = 0; i < unit->file_count; i++) {
        if (contents_tell_time(unit->files[i].data, unit->files[i].size))
            return true;
    }
    MAP_FOR_EACH (macro, &unit->defines) {
        if (macro->value && contents_tell_time(macro->value, strlen(macro->value)))
            return true;
    }
    return false;
}

static json_t *digest_files(const struct unit *unit)
{
    json_t *digests = json_object();
    for (size_t i = 0; i < unit->file_count; i++) {
        struct digest digest = digest_of_bytes(unit->files[i].data, unit->files[i].size);
        json_object_set_new(digests, unit->files[i].name, digest_to_json(&digest));
    }
    return digests;
}

/* Blocks and the bundles of earlier releases are found by these fields too, so a new field must be
 * left out while it has its default. See cache/entry/fingerprints.h. */
static json_t *list_inputs(const struct unit *unit)
{
    return json_pack(
        "{s:s, s:o, s:o, s:o, s:o, s:i, s:i, s:s, s:i, s:o*, s:s*}", "name", unit->name, "headers",
        digest_files(unit), "defines", codec_write(&map_codec, &unit->defines), "options",
        codec_write(&strings_codec, &unit->options), "names",
        codec_write(&strings_codec, &unit->names), "include_dirs", (int)unit->include_dirs.count,
        "prelude", (int)unit->prelude, "dialect", dialect_names[unit->dialect], "cuda_arch",
        unit->cuda_arch, "default_cuda_arch", unit->asks_for_default_cuda_arch ? json_true() : NULL,
        "ptx", unit->ptx == PTX_EXACT ? NULL : ptx_mode_names[unit->ptx]);
}

static bool add_main_file(struct request_key *key, struct kiln_error *error)
{
    AUTO_FREE char *path = must_format("%s/%s", key->unit->folder, key->unit->name);
    struct contents contents = contents_of_path(path);
    if (contents.stamp.kind == STAMP_ABSENT)
        return error_set(error, KILN_BAD_SPEC, "there is no source file at %s", path);
    if (contents.stamp.kind != STAMP_FILE)
        return error_set(error, KILN_IO_ERROR, "cannot read %s", path);
    json_object_set_new(key->inputs, "source", digest_to_json(&contents.digest));
    map_set(&key->roots, "src", key->unit->folder);
    key->mentions_clock = key->mentions_clock || contents.tells_time;
    return true;
}

struct request_key *request_key_new(struct unit *unit, struct kiln_error *error)
{
    const struct backend *backend = backend_find(unit->target.arch->vendor, unit->form);
    if (!backend) {
        error_set(error, KILN_BAD_SPEC, "no compiler takes such a spec for %s", unit->target.id);
        return NULL;
    }
    struct request_key *key = must_alloc(sizeof *key);
    atomic_init(&key->references, 1);
    key->unit = unit_ref(unit);
    key->backend = backend;
    key->inputs = list_inputs(unit);
    key->mentions_clock = mentions_clock(unit);
    if (unit->folder && !add_main_file(key, error)) {
        request_key_unref(key);
        return NULL;
    }
    add_roots(&key->roots, 'I', &unit->include_dirs);
    add_roots(&key->roots, 'P', &unit->pre_dirs);
    if (unit->form_inputs)
        json_object_set_new(key->inputs, unit->form->field, json_deep_copy(unit->form_inputs));
    json_object_update_new(key->inputs, backend_key_fields(key->backend, unit));
    key->digest = digest_of_json(key->inputs);
    return key;
}

struct request_key *request_key_ref(struct request_key *key)
{
    atomic_fetch_add(&key->references, 1);
    return key;
}

void request_key_unref(struct request_key *key)
{
    if (!key || atomic_fetch_sub(&key->references, 1) > 1)
        return;
    unit_unref(key->unit);
    json_decref(key->inputs);
    map_clear(&key->roots);
    free(key);
}
