#include "daemon/backend/dependencies.h"

#include "cache/keys/facts.h"
#include "daemon/worker/protocol.h"

enum { MAX_TRACE_BYTES = 64 << 20 };

static void add_fact(struct dependencies *dependencies, struct string_map *facts, const char *place,
                     const char *path, const struct stamp *seen)
{
    struct contents contents = {.stamp = *seen};
    if (seen->kind == STAMP_FILE)
        contents = contents_of_path(path);
    if (contents.tells_time && facts == &dependencies->files)
        dependencies->mention_clock = true;

    /* Only a file that still has the stamp that the compiler saw has the contents that it read. */
    bool is_known = seen->kind != STAMP_UNKNOWABLE && stamp_equals(&contents.stamp, seen);
    json_auto_t *storable = json_string(place); /* It is NULL unless the path is UTF-8. */
    AUTO_FREE char *fact = fact_of(&contents);
    const struct string_pair *earlier = map_find(facts, place);
    if (!is_known || !storable || (earlier && !text_equals(earlier->value, fact)))
        dependencies->are_incomplete = true;
    if (is_known && storable)
        map_set(facts, place, fact);
}

static bool is_system_path(const char *path)
{
    return path_below(path, "/usr/include") || path_below(path, "/usr/local/include") ||
           strstr(path, "/lib/gcc/");
}

static void add_absolute(struct dependencies *dependencies, const char *path,
                         const struct stamp *seen)
{
    const struct string_map *roots = &dependencies->toolchain->layout.roots;
    const char *in_sdk = path_below(path, map_get(roots, "sdk"));
    if (is_system_path(path)) {
        add_fact(dependencies, &dependencies->system, path, path, seen);
    } else if (in_sdk) {
        AUTO_FREE char *place = must_format("sdk%s", in_sdk);
        add_fact(dependencies, &dependencies->system, place, path, seen);
    } else {
        add_fact(dependencies, &dependencies->files, path, path, seen);
    }
}

/* A root that is neither the user's nor the toolchain's is Kiln's, and is in the key already. */
static void add_in_root(struct dependencies *dependencies, const char *place,
                        const struct stamp *seen)
{
    const struct string_map *system_roots = &dependencies->toolchain->layout.roots;
    AUTO_FREE char *users_path = facts_locate(place, dependencies->user_roots);
    AUTO_FREE char *system_path = facts_locate(place, system_roots);
    if (users_path)
        add_fact(dependencies, &dependencies->files, place, users_path, seen);
    else if (system_path)
        add_fact(dependencies, &dependencies->system, place, system_path, seen);
}

void dependencies_read_trace(struct dependencies *dependencies, const char *workdir)
{
    AUTO_FREE char *trace_path = must_format("%s/" WORKER_TRACE_FILE, workdir);
    size_t size = 0;
    AUTO_FREE char *trace = file_read(trace_path, MAX_TRACE_BYTES, &size, NULL);
    if (!trace)
        dependencies->are_incomplete = true;
    for (size_t offset = 0; trace && offset + sizeof(struct stamp) < size;) {
        struct stamp seen;
        memcpy(&seen, trace + offset, sizeof seen);
        const char *path = trace + offset + sizeof seen;
        const char *place = text_after(path, VIEW_PREFIX);
        if (text_equals(path, VIEW_CLOCK))
            dependencies->read_clock = true;
        else if (place && place[0] != '/')
            add_in_root(dependencies, place, &seen);
        else
            add_absolute(dependencies, path, &seen);
        offset += sizeof seen + strlen(path) + 1;
    }
}

bool dependencies_probe(struct dependencies *dependencies, const char *root, const char *path)
{
    AUTO_FREE char *place = must_format("%s/%s", root, path);
    AUTO_FREE char *real_path = must(facts_locate(place, dependencies->user_roots));
    struct stamp stamp = stamp_of_path(real_path);
    add_fact(dependencies, &dependencies->files, place, real_path, &stamp);
    return stamp.kind != STAMP_ABSENT;
}

void dependencies_seal(struct dependencies *dependencies, struct entry *entry)
{
    entry->toolchain = toolchain_digest(dependencies->toolchain);
    map_set_all(&entry->files, &dependencies->files);
    entry->system = facts_digest(&dependencies->system);
    entry_seal(entry);
    if (!toolchain_is_intact(dependencies->toolchain))
        dependencies->are_incomplete = true;
}
