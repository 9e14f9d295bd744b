#include "daemon/backend/verbatim/device_libraries.h"

#include "cache/keys/facts.h"

#include <dirent.h>

enum { MAX_LIBRARY_BYTES = 256 << 20 };

/* clang finds no library in a folder that it cannot list. */
static struct strings list_bitcode(const char *folder)
{
    struct strings names = {0};
    /* This look also tells the memo that the reply rests on a file. */
    DIR *listing = file_is_folder(folder) ? opendir(folder) : NULL;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (text_ends_with(entry->d_name, ".bc"))
            strings_add(&names, entry->d_name);
    }
    if (listing)
        closedir(listing);
    return names;
}

/* Returns the option that stands for the folder in a key, which the caller frees, or NULL. */
static char *make_keyed_option(const char *folder, struct kiln_error *error)
{
    AUTO_STRINGS names = list_bitcode(folder);
    AUTO_MAP facts = {0};
    STRINGS_FOR_EACH (name, &names) {
        AUTO_FREE char *path = must_format("%s/%s", folder, name);
        struct contents contents = contents_of_path(path);
        /* Of ocml.bc and ocml.amdgcn.bc, clang takes whichever the file system lists last. */
        AUTO_FREE char *twin = must(text_replace(name, ".amdgcn.bc", ".bc"));
        bool has_twin = !text_equals(twin, name) && strings_contain(&names, twin);
        if (has_twin || contents.stamp.kind != STAMP_FILE) {
            error_set(error, KILN_FORBIDDEN, "the device library %s %s", path,
                      has_twin ? "is there under two names; remove one" : "cannot be read");
            return NULL;
        }
        AUTO_FREE char *place = place_encode(name);
        AUTO_FREE char *fact = fact_of(&contents);
        map_set(&facts, place, fact);
    }
    struct digest digest = facts_digest(&facts);
    return must_format(DEVICE_LIBRARIES_OPTION "/contents/%s", digest_to_hex(&digest).text);
}

bool device_libraries_add(struct unit *unit, const char *folder, struct kiln_error *error)
{
    AUTO_FREE char *option = make_keyed_option(folder, error);
    if (!option)
        return false;
    strings_add(&unit->options, option);
    strings_add(&unit->pre_dirs, folder);
    return true;
}

static bool copy_bitcode(const char *folder, const char *copy, struct kiln_error *error)
{
    file_remove_tree(copy);
    if (!file_make_folder(copy, error))
        return false;
    AUTO_STRINGS names = list_bitcode(folder);
    STRINGS_FOR_EACH (name, &names) {
        AUTO_FREE char *from = must_format("%s/%s", folder, name);
        AUTO_FREE char *to = must_format("%s/%s", copy, name);
        size_t size = 0;
        AUTO_FREE char *bytes = file_read(from, MAX_LIBRARY_BYTES, &size, error);
        if (!bytes || !file_write(to, bytes, size, error))
            return false;
    }
    return true;
}

bool device_libraries_show(struct compilation *compilation, struct worker_request *request)
{
    const char *folder = strings_get(&compilation->unit->pre_dirs, 1);
    if (!folder)
        return true;
    AUTO_FREE char *copy = must_format("%s/device-libraries", compilation->workdir);
    if (!copy_bitcode(folder, copy, &compilation->fault))
        return false;
    AUTO_FREE char *keyed = make_keyed_option(copy, NULL);
    for (size_t i = 0; i < request->options.count; i++) {
        char **option = &request->options.items[i];
        if (!text_equals(*option, keyed))
            continue;
        free(*option);
        *option = must_format(DEVICE_LIBRARIES_OPTION "%s", copy);
        return true;
    }
    return error_set(&compilation->fault, KILN_IO_ERROR,
                     "the device libraries in %s changed during the request", folder);
}
