#include "daemon/request/recorder.h"

#include "cache/keys/digest.h"
#include "client/base/codec.h"
#include "templates/options/option_words.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>

/* ---- Making a spec's paths relative ---- */

/* Paths below these two folders become relative. Each has no links, and ends with a slash. */
struct roots {
    char *spec;
    char *manifest;
};

static char *real_folder(const char *path)
{
    AUTO_FREE char *real = realpath(path, NULL);
    const char *folder = real ? real : path;
    return must_format("%s%s", folder, text_ends_with(folder, "/") ? "" : "/");
}

/* Returns the path from one folder to another, or "" if they are equal. Both end with a slash. */
static char *relative_path(const char *from, const char *to)
{
    size_t shared = 0;
    for (size_t i = 0; from[i] && from[i] == to[i]; i++)
        shared = from[i] == '/' ? i + 1 : shared;
    char *path = must_copy(to + shared);
    for (const char *slash = strchr(from + shared, '/'); slash; slash = strchr(slash + 1, '/')) {
        AUTO_FREE char *rest = path;
        path = must_format("../%s", rest);
    }
    if (text_ends_with(path, "/"))
        path[strlen(path) - 1] = '\0';
    return path;
}

/* Services often run in "/", but that does not make every file a part of their project. */
static bool is_below(const char *path, const char *folder)
{
    return !text_equals(folder, "/") && text_starts_with(path, folder);
}

/* Returns the path from the spec's folder, or as it is if it lies outside both roots. */
static char *portable_path(const char *path, const void *context)
{
    const struct roots *roots = context;
    AUTO_FREE char *as_folder = must_format("%s/", path);
    if (!is_below(as_folder, roots->spec) && !is_below(as_folder, roots->manifest))
        return must_copy(path);
    AUTO_FREE char *relative = relative_path(roots->spec, as_folder);
    return must_copy(*relative ? relative : ".");
}

/* Returns whether the value is a relative path now. */
static bool make_relative(json_t *value, const struct roots *roots)
{
    if (!json_is_string(value))
        return false;
    AUTO_FREE char *path = portable_path(json_string_value(value), roots);
    json_string_set(value, path);
    return path[0] != '/';
}

/* Returns whether any path, even one within an option, may start from the spec's folder. */
static bool make_paths_relative(json_t *source, const struct roots *roots)
{
    AUTO_STRINGS options = {0};
    codec_read(&strings_codec, json_object_get(source, "options"), &options, NULL);
    /* hipRTC itself takes a verbatim spec's options, and needs their paths in full. */
    if (options.count > 0 && !json_get_boolean(source, "verbatim")) {
        option_words_change_paths(&options, roots->spec, portable_path, roots);
        json_object_set_new(source, "options", codec_write(&strings_codec, &options));
    }
    bool any = make_relative(json_object_get(source, "file"), roots) || options.count > 0 ||
               json_get_boolean(source, "verbatim");
    const json_t *folders = json_object_get(source, "include_dirs");
    for (size_t i = 0; i < json_array_size(folders); i++)
        any = make_relative(json_array_get(folders, i), roots) || any;
    json_t *fallback = json_object_get(source, "fallback");
    return (json_is_object(fallback) && make_paths_relative(fallback, roots)) || any;
}

/* Returns a spec as a manifest holds it: for any target, and wherever the project is moved. */
static json_t *portable_spec(const json_t *spec, const char *folder, const char *manifest_folder)
{
    static const char *const of_one_request[] = {"arch", "wait_ms", "background", "cached_only"};
    json_t *copy = json_deep_copy(spec);
    for (size_t i = 0; i < COUNT_OF(of_one_request); i++)
        json_object_del(copy, of_one_request[i]);

    AUTO_FREE char *manifest_root = real_folder(manifest_folder);
    AUTO_FREE char *spec_root = real_folder(folder ? folder : manifest_folder);
    AUTO_FREE char *way = relative_path(manifest_root, spec_root);
    if (make_paths_relative(copy, &(struct roots){spec_root, manifest_root}) && *way)
        json_object_set_new(copy, "folder", json_string(way));
    return copy;
}

/* ---- The manifest ---- */

/* The manifest that was used last, so that a repeated request reads nothing. */
static struct {
    pthread_mutex_t lock;
    struct stamp stamp;
    json_t *manifest;
    struct string_map digests; /* Its keys are the digests of the manifest's kernels. */
} last = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void forget(void)
{
    json_decref(last.manifest);
    last.manifest = NULL;
    map_clear(&last.digests);
}

/* Returns whether the kernel is new. An `allow_fallback` that the user has added does not count. */
static bool note_kernel(const json_t *kernel)
{
    json_auto_t *spec = json_copy((json_t *)kernel);
    json_object_del(spec, "allow_fallback");
    struct digest digest = digest_of_json(spec);
    size_t known = map_count(&last.digests);
    map_set(&last.digests, digest_to_hex(&digest).text, NULL);
    return map_count(&last.digests) > known;
}

static bool load(const char *path, struct kiln_error *error)
{
    struct stamp stamp = stamp_of_path(path);
    if (last.manifest && stamp.kind == STAMP_FILE && stamp_equals(&stamp, &last.stamp))
        return true;
    forget();
    if (stamp.kind != STAMP_FILE && stamp.kind != STAMP_ABSENT)
        return error_set(error, KILN_BAD_SPEC, "%s is not a file", path);
    json_auto_t *manifest =
        stamp.size == 0 ? json_pack("{s:[], s:[]}", "arch", "kernels") : fields_read(path, error);
    const json_t *kernels = json_object_get(manifest, "kernels");
    if (!json_is_array(kernels) || !json_is_array(json_object_get(manifest, "arch")))
        return manifest &&
               error_set(error, KILN_BAD_SPEC,
                         "%s is not a manifest with the lists 'arch' and 'kernels'", path);
    last.stamp = stamp;
    last.manifest = json_incref(manifest);
    for (size_t i = 0; i < json_array_size(kernels); i++)
        note_kernel(json_array_get(kernels, i));
    return true;
}

/* Prints one kernel to a line, so that a change to the file reads well in review. */
static void print_manifest(FILE *stream, json_t *manifest)
{
    const char *name = NULL;
    json_t *value = NULL;
    fputs("{\n", stream);
    json_object_foreach (manifest, name, value) {
        if (strcmp(name, "kernels") == 0)
            continue;
        json_auto_t *member = json_pack("{s:O}", name, value);
        fputs("  ", stream);
        json_dumpf(member, stream, JSON_EMBED);
        fputs(",\n", stream);
    }
    const json_t *kernels = json_object_get(manifest, "kernels");
    fputs("  \"kernels\": [", stream);
    for (size_t i = 0; i < json_array_size(kernels); i++) {
        fputs(i == 0 ? "\n    " : ",\n    ", stream);
        json_dumpf(json_array_get(kernels, i), stream, JSON_ENCODE_ANY);
    }
    fputs("\n  ]\n}\n", stream);
}

static bool save(const char *path, struct kiln_error *error)
{
    AUTO_FREE char *text = NULL;
    size_t size = 0;
    FILE *stream = must(open_memstream(&text, &size));
    print_manifest(stream, last.manifest);
    fclose(stream);
    bool saved = size <= FIELDS_MAX_FILE_BYTES
                     ? file_replace(path, text, size, error)
                     : error_set(error, KILN_TOO_LARGE, "%s is full; record in another file", path);
    last.stamp = stamp_of_path(path);
    if (!saved)
        forget();
    return saved;
}

static bool add(const char *path, json_t *kernel, const char *arch, struct kiln_error *error)
{
    if (!load(path, error))
        return false;
    json_t *targets = json_object_get(last.manifest, "arch");
    bool is_new_target = !json_array_has_string(targets, arch);
    bool is_new_kernel = note_kernel(kernel);
    if (is_new_target)
        json_array_append_new(targets, json_string(arch));
    if (is_new_kernel)
        json_array_append(json_object_get(last.manifest, "kernels"), kernel);
    return !(is_new_target || is_new_kernel) || save(path, error);
}

bool recorder_add(const char *path, const json_t *spec, const char *arch, const char *folder,
                  struct kiln_error *error)
{
    AUTO_FREE char *parent = must(path_parent(path));
    int fd = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return error_from_errno(error, "cannot write %s", path);
    json_auto_t *kernel = portable_spec(spec, folder, parent);
    pthread_mutex_lock(&last.lock);
    flock(fd, LOCK_EX); /* The daemons of other caches may record there too. */
    bool added = add(path, kernel, arch, error);
    flock(fd, LOCK_UN);
    pthread_mutex_unlock(&last.lock);
    close(fd);
    return added;
}
