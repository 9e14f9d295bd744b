#include "daemon/toolchain/headers.h"

#include "cache/keys/watch.h"

#include <glob.h>

static struct strings list_roots(const struct install_search *search)
{
    struct strings roots = {0};
    STRINGS_ADD(&roots, search->own_root);
    for (const char *const *pattern = search->roots; *pattern; pattern++) {
        glob_t matches = {0};
        if (glob(*pattern, GLOB_NOCHECK, NULL, &matches) == 0)
            strings_add_array(&roots, (const char *const *)matches.gl_pathv);
        globfree(&matches);
    }
    return roots;
}

/* Adds the names of the full installs that are passed over to `others`. */
static bool find_full_install(const struct layout *layout, const struct install_search *search,
                              struct layout *full, struct strings *others)
{
    AUTO_STRINGS roots = list_roots(search);
    STRINGS_FOR_EACH (root, &roots) {
        watch_path(root); /* An install that is made later counts as a change. */
        if (!search->read_layout(root, full, NULL))
            continue;
        if (!full->advice && search->is_same_version(layout, full))
            return true;
        if (!full->advice)
            strings_add_unique(others, full->name);
        layout_clear(full);
    }
    return false;
}

static void borrow(struct layout *layout, const struct layout *full)
{
    MAP_FOR_EACH (root, &full->roots) {
        if (!text_equals(root->key, "sdk")) /* A compiler finds that folder by its own place. */
            map_set(&layout->roots, root->key, root->value);
    }
    free(layout->advice);
    layout->advice = NULL;
    free(layout->name);
    layout->name = must_copy(full->name); /* The same version may be known better there. */
}

static void name_others(struct layout *layout, const struct strings *others)
{
    if (others->count == 0)
        return;
    AUTO_FREE char *names = strings_join(others, ", ");
    AUTO_FREE char *advice = layout->advice;
    layout->advice =
        must_format("%s (the headers of another version are never used: %s)", advice, names);
}

/* A wheel may hold another build of a release than the full install does. */
static void name_python_package(struct layout *layout)
{
    static const char marker[] = "-packages/"; /* It ends site-packages and dist-packages. */
    const char *package = strstr(layout->library_folder, marker);
    if (!package)
        return;
    package += strlen(marker);
    AUTO_FREE char *name = layout->name;
    layout->name =
        must_format("%s (Python package %.*s)", name, (int)strcspn(package, "/"), package);
}

void headers_complete(struct layout *layout, const struct install_search *search, bool may_replace)
{
    struct layout full = {0};
    AUTO_STRINGS others = {0};
    bool is_found = layout->advice && find_full_install(layout, search, &full, &others);
    if (is_found && may_replace) {
        layout_clear(layout);
        *layout = full;
    } else if (is_found) {
        borrow(layout, &full);
        layout_clear(&full);
    } else {
        name_others(layout, &others);
    }
    name_python_package(layout);
    AUTO_FREE char *marker =
        must_format("%s%s", layout->library_folder, layout->advice ? "/<no headers>" : "");
    map_set(&layout->roots, HEADERS_ROOT, marker);
}

void headers_note_missing(const struct layout *layout, struct string_map *system_facts)
{
    if (layout->advice)
        map_set(system_facts, HEADERS_ROOT, NULL);
}

void headers_advise(const struct layout *layout, struct reason *reason)
{
    if (!layout->advice)
        return;
    AUTO_FREE char *message = reason->message;
    reason->message = must_format("%s; for %s, %s", message, layout->name, layout->advice);
}
