#include "client/protocol/block_files.h"

#include <fcntl.h>
#include <sys/stat.h>

#define FILE_NAME "blocks.json"

/* ---- Finding the files ---- */

static bool exists(const char *path)
{
    struct stat status;
    return fstatat(AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

static char *default_file(const char *in_cache)
{
    const char *state_home = getenv("XDG_STATE_HOME");
    if (state_home && state_home[0] == '/')
        return text_format("%s/kiln/" FILE_NAME, state_home);
    const char *home = getenv("HOME");
    if (!home || home[0] != '/')
        return strdup(in_cache);
    /* A container's user often has a home that is someone else's, or is not there at all. */
    AUTO_FREE char *file = text_format("%s/.local/state/kiln/" FILE_NAME, home);
    return file ? strdup(exists(file) || (file_is_folder(home) && access(home, W_OK) == 0)
                             ? file
                             : in_cache)
                : NULL;
}

bool block_files_find(struct block_files *files, const char *chosen, const char *cache_folder,
                      struct kiln_error *error)
{
    *files = (struct block_files){.in_cache = path_resolve(cache_folder, FILE_NAME)};
    if (files->in_cache)
        files->own = chosen ? path_resolve(NULL, chosen) : default_file(files->in_cache);
    AUTO_FREE char *folder = files->own ? path_parent(files->own) : NULL;
    if (!folder)
        return error_set(error, KILN_IO_ERROR, "cannot resolve KILN_BLOCKS; give it a full path");
    /* A misspelt folder, or a volume that is not mounted, would lift every block. */
    return !chosen || file_is_folder(folder) ||
           error_set(error, KILN_BAD_SPEC, "KILN_BLOCKS is '%s', but there is no folder %s", chosen,
                     folder);
}

void block_files_clear(struct block_files *files)
{
    free(files->own);
    free(files->in_cache);
    *files = (struct block_files){0};
}

/* ---- Reading a file ---- */

/* Checks that a path which leads nowhere is really absent, and is not behind a dangling link. */
static bool check_absence(const char *path, struct kiln_error *error)
{
    AUTO_FREE char *nearest = strdup(path);
    if (!nearest)
        return error_no_memory(error);
    while (!exists(nearest) && strchr(nearest, '/'))
        *strrchr(nearest, '/') = '\0';
    return !*nearest || stamp_of_watched_path(nearest).kind != STAMP_ABSENT ||
           error_set(error, KILN_IO_ERROR,
                     "cannot read the blocked kernels in %s: the link %s leads nowhere; restore "
                     "what it named, or remove it to lift those blocks",
                     path, nearest);
}

static bool is_list_of_blocks(const json_t *array)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *key = json_get_string(json_array_get(array, i), "key");
        if (!key || strlen(key) != 64 || !text_matches(key, "+([[:xdigit:]])"))
            return false;
    }
    return json_is_array(array);
}

json_t *block_file_read(const char *path, struct kiln_error *error)
{
    int64_t kind = stamp_of_watched_path(path).kind;
    if (kind == STAMP_ABSENT)
        return check_absence(path, error) ? json_array() : NULL;
    if (access(path, R_OK) != 0) {
        error_from_errno(error, "cannot read the blocked kernels in %s", path);
        return NULL;
    }
    json_auto_t *file = kind == STAMP_FILE ? fields_read(path, NULL) : NULL;
    json_t *blocks = json_object_get(file, "blocks");
    if (is_list_of_blocks(blocks))
        return json_incref(blocks);
    error_set(error, KILN_IO_ERROR,
              "%s %s a list of blocked kernels; repair it, or remove it to lift its blocks", path,
              kind == STAMP_FILE ? "cannot be read as" : "is not a file, so it cannot be");
    return NULL;
}

/* ---- All the files ---- */

char *block_files_register(const char *in_cache)
{
    return text_format("%s.files", in_cache);
}

/* In the register, each path ends with a NUL. */
json_t *block_files_list(const char *own, const char *in_cache, struct kiln_error *error)
{
    AUTO_FREE char *path = block_files_register(in_cache);
    json_auto_t *paths =
        json_pack("[o, o]", json_string_nocheck(own), json_string_nocheck(in_cache));
    if (!path || !paths) {
        error_no_memory(error);
        return NULL;
    }
    if (stamp_of_watched_path(path).kind == STAMP_ABSENT)
        return json_incref(paths);
    size_t size = 0;
    AUTO_FREE char *text = file_read(path, FIELDS_MAX_FILE_BYTES, &size, error);
    for (size_t at = 0; text && at < size; at += strlen(text + at) + 1) {
        if (text[at] == '/' && !json_array_has_string(paths, text + at))
            json_array_append_new(paths, json_string_nocheck(text + at));
    }
    if (!text)
        error_prefix(error, "cannot find the blocked kernels");
    return text ? json_incref(paths) : NULL;
}

json_t *block_files_read(const struct block_files *files, struct kiln_error *error)
{
    json_auto_t *paths = block_files_list(files->own, files->in_cache, error);
    json_auto_t *all = json_array();
    for (size_t i = 0; i < json_array_size(paths); i++) {
        json_auto_t *blocks = block_file_read(json_string_value(json_array_get(paths, i)), error);
        if (!blocks || (json_array_extend(all, blocks) != 0 && !error_no_memory(error)))
            return NULL;
    }
    return paths ? json_incref(all) : NULL;
}
