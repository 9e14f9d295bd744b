#include "templates/family/catalog.h"

#include <dirent.h>
#include <pthread.h>

static int compare_path(const void *path, const void *file)
{
    return strcmp(path, ((const struct embedded_file *)file)->path);
}

const struct embedded_file *catalog_embedded(const char *path)
{
    return bsearch(path, embedded_templates.files, embedded_templates.count,
                   sizeof *embedded_templates.files, compare_path);
}

static bool holds_family(const char *parent, const char *name)
{
    AUTO_FREE char *manifest = must_format("%s/%s/" FAMILY_MANIFEST, parent, name);
    bool is_valid_name = name[0] && name[strspn(name, TEXT_NAME_CHARACTERS "-")] == '\0';
    return is_valid_name && file_is_regular(manifest);
}

static void add_names_in(struct strings *names, const char *parent)
{
    struct dirent **entries = NULL;
    int count = scandir(parent, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        if (holds_family(parent, entries[i]->d_name))
            strings_add_unique(names, entries[i]->d_name);
        free(entries[i]);
    }
    free((void *)entries);
}

struct strings catalog_names(const struct strings *search_path)
{
    struct strings names = {0};
    for (size_t i = 0; i < search_path->count; i++)
        add_names_in(&names, search_path->items[i]);
    for (size_t i = 0; i < embedded_templates.count; i++) {
        const char *path = embedded_templates.files[i].path;
        AUTO_FREE char *name = must_copy_bytes(path, strcspn(path, "/"));
        if (text_equals(path + strlen(name), "/" FAMILY_MANIFEST))
            strings_add_unique(&names, name);
    }
    return names;
}

static void report_unknown(const struct strings *search_path, const char *name,
                           struct kiln_error *error)
{
    for (size_t i = 0; i < search_path->count; i++) {
        const char *folder = search_path->items[i];
        AUTO_FREE char *parent = must(path_parent(folder));
        if (text_equals(path_name(folder), name) && holds_family(parent, name)) {
            error_set(error, KILN_BAD_SPEC,
                      "KILN_TEMPLATE_PATH names the template '%s' itself; name its parent, %s",
                      name, parent);
            return;
        }
    }
    AUTO_STRINGS names = catalog_names(search_path);
    fields_unknown("template", name, (const char *const *)names.items, error);
}

static const struct family *open_built_in(const char *name, const struct embedded_file *manifest,
                                          struct kiln_error *error)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct family **families; /* A family has the index of its manifest's file. */
    pthread_mutex_lock(&lock);
    if (!families)
        families = must_alloc(embedded_templates.count * sizeof *families);
    struct family **family = &families[manifest - embedded_templates.files];
    if (!*family)
        *family = family_read(name, NULL, error);
    const struct family *found = *family;
    pthread_mutex_unlock(&lock);
    return found;
}

const struct family *catalog_open(const struct strings *search_path, const char *name,
                                  struct kiln_error *error)
{
    for (size_t i = 0; i < search_path->count; i++) {
        const char *parent = search_path->items[i];
        if (holds_family(parent, name)) {
            AUTO_FREE char *folder = must(path_resolve(parent, name));
            return family_read(name, folder, error);
        }
    }
    AUTO_FREE char *path = must_format("%s/" FAMILY_MANIFEST, name);
    const struct embedded_file *manifest = catalog_embedded(path);
    if (manifest)
        return open_built_in(name, manifest, error);
    report_unknown(search_path, name, error);
    return NULL;
}

void catalog_close(const struct family *family)
{
    if (family && family->folder)
        family_free((struct family *)family);
}
