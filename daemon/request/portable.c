#include "daemon/request/portable.h"

#include "client/base/fields.h"
#include "client/base/file.h"
#include "client/base/memory.h"
#include "client/base/text.h"
#include "templates/option_words.h"

#include <string.h>

/* Each ends with a slash. */
struct places {
    char *folder;
    char *home;
};

static char *real_folder(const char *path)
{
    AUTO_FREE char *real = realpath(path, NULL);
    const char *folder = real ? real : path;
    return must_format("%s%s", folder, text_ends_with(folder, "/") ? "" : "/");
}

/* From a folder that has no links in its path, and ends with a slash. */
static char *route(const char *from, const char *to)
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

/* All is below "/", where services often run, and that does not make it part of their tree. */
static bool is_below(const char *path, const char *folder)
{
    return !text_equals(folder, "/") && text_starts_with(path, folder);
}

/* The caller frees the path, which is the same one if it lies outside both places. */
static char *portable_path(const char *path, const void *context)
{
    const struct places *places = context;
    AUTO_FREE char *as_folder = must_format("%s/", path);
    if (!is_below(as_folder, places->folder) && !is_below(as_folder, places->home))
        return must_copy(path);
    AUTO_FREE char *relative = route(places->folder, as_folder);
    return must_copy(*relative ? relative : ".");
}

/* Returns whether the path is relative now. */
static bool make_relative(json_t *value, const struct places *places)
{
    if (!json_is_string(value))
        return false;
    AUTO_FREE char *path = portable_path(json_string_value(value), places);
    json_string_set(value, path);
    return path[0] != '/';
}

/* Returns whether anything may start from the spec's folder. Options can hold paths too. */
static bool make_paths_relative(json_t *source, const struct places *places)
{
    bool any = make_relative(json_object_get(source, "file"), places) ||
               json_array_size(json_object_get(source, "options")) > 0;
    const json_t *folders = json_object_get(source, "include_dirs");
    for (size_t i = 0; i < json_array_size(folders); i++)
        any = make_relative(json_array_get(folders, i), places) || any;
    /* hipRTC itself takes a verbatim spec's options, and needs their paths in full. */
    if (!json_get_boolean(source, "verbatim"))
        option_words_change_paths(json_object_get(source, "options"), places->folder, portable_path,
                                  places);
    json_t *fallback = json_object_get(source, "fallback");
    return (json_is_object(fallback) && make_paths_relative(fallback, places)) || any;
}

json_t *portable_spec(const json_t *spec, const char *folder, const char *home)
{
    static const char *const of_one_request[] = {"arch", "wait_ms", "background", "cached_only"};
    json_t *copy = json_deep_copy(spec);
    for (size_t i = 0; i < COUNT_OF(of_one_request); i++)
        json_object_del(copy, of_one_request[i]);

    AUTO_FREE char *real_home = real_folder(home);
    AUTO_FREE char *start = real_folder(folder ? folder : home);
    AUTO_FREE char *way = route(real_home, start);
    if (make_paths_relative(copy, &(struct places){start, real_home}) && *way)
        json_object_set_new(copy, "folder", json_string(way));
    return copy;
}
