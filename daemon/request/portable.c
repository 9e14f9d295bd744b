#include "daemon/request/portable.h"

#include "client/base/fields.h"
#include "client/base/file.h"
#include "client/base/memory.h"
#include "client/base/text.h"
#include "templates/options.h"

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

/* The path is all that follows the first `skip` bytes. Returns whether it is relative now. */
static bool make_relative(json_t *value, int skip, const struct places *places)
{
    const char *text = json_string_value(value);
    if (!text)
        return false;
    AUTO_FREE char *path = must_format("%s/", text + skip);
    if (!is_below(path, places->folder) && !is_below(path, places->home))
        return path[0] != '/';
    AUTO_FREE char *relative = route(places->folder, path);
    AUTO_FREE char *whole = must_format("%.*s%s", skip, text, *relative ? relative : ".");
    json_string_set(value, whole);
    return true;
}

static void make_options_relative(const json_t *options, const struct places *places)
{
    for (size_t i = 0; i < json_array_size(options); i++) {
        int start = options_find_path(options, &i);
        if (start >= 0)
            make_relative(json_array_get(options, i), start, places);
    }
}

/* Returns whether anything may start from the spec's folder. Options can hold paths too. */
static bool make_paths_relative(json_t *source, const struct places *places)
{
    bool any = make_relative(json_object_get(source, "file"), 0, places) ||
               json_array_size(json_object_get(source, "options")) > 0;
    const json_t *folders = json_object_get(source, "include_dirs");
    for (size_t i = 0; i < json_array_size(folders); i++)
        any = make_relative(json_array_get(folders, i), 0, places) || any;
    /* hipRTC itself takes a verbatim spec's options, and needs their paths in full. */
    if (!json_get_boolean(source, "verbatim"))
        make_options_relative(json_object_get(source, "options"), places);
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
