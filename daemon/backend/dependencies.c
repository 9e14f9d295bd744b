#include "daemon/backend/dependencies.h"

#include "cache/keys/facts.h"
#include "daemon/worker/protocol.h"
#include "daemon/worker/trace.h"
#include "daemon/worker/view.h"
#include "templates/unit/unit.h"

enum { MAX_TRACE_BYTES = 64 << 20 };

/* ---- What was at each place ---- */

/* Sets a value, and returns false if the key had another. */
static bool set_consistently(struct string_map *map, const char *key, const char *value)
{
    const struct string_pair *earlier = map_find(map, key);
    bool is_consistent = !earlier || text_equals(earlier->value, value);
    map_set(map, key, value);
    return is_consistent;
}

/* `copy` is the file that the compiler read in place of the one at `path`, or NULL. */
static void add_fact(struct dependencies *dependencies, struct string_map *facts, const char *place,
                     const char *path, const struct stamp *seen, const char *copy)
{
    struct contents contents = {.stamp = *seen};
    if (seen->kind == STAMP_FILE)
        contents = copy ? contents_of_copy(copy, seen) : contents_of_path(path);
    if (contents.tells_time && facts == &dependencies->files)
        dependencies->mention_clock = true;

    /* Only a file that still has the stamp that the compiler saw has the contents that it read. The
     * copy of a file that has changed since may be half written, and is not worth an entry. */
    struct stamp now = copy ? stamp_of_path(path) : contents.stamp;
    if (contents.stamp.kind == STAMP_UNKNOWABLE || !stamp_equals(&now, seen)) {
        dependencies->are_incomplete = true;
        return;
    }
    AUTO_FREE char *stored = place_encode(place);
    AUTO_FREE char *fact = fact_of(&contents);
    if (!set_consistently(facts, stored, fact) ||
        (fact && !set_consistently(&dependencies->identities, stored, links_identity(seen).text)))
        dependencies->are_incomplete = true;
}

static bool is_system_path(const char *path)
{
    return path_below(path, "/usr/include") || path_below(path, "/usr/local/include") ||
           strstr(path, "/lib/gcc/");
}

/* Adds a fact to the user's or to the system's, whichever the place belongs to. */
static void add_place(struct dependencies *dependencies, const char *place,
                      const struct stamp *seen, const char *copy)
{
    const struct string_map *system_roots = &dependencies->toolchain->layout.roots;
    const char *in_sdk = path_below(place, map_get(system_roots, "sdk"));
    bool is_system = place[0] == '/' && is_system_path(place);
    AUTO_FREE char *name = in_sdk && !is_system ? must_format("sdk%s", in_sdk) : must_copy(place);
    AUTO_FREE char *users_path = is_system ? NULL : place_locate(name, dependencies->user_roots);
    AUTO_FREE char *system_path = users_path ? NULL : place_locate(name, system_roots);
    if (users_path)
        add_fact(dependencies, &dependencies->files, name, users_path, seen, copy);
    else if (system_path)
        add_fact(dependencies, &dependencies->system, name, system_path, seen, copy);
    else
        dependencies->are_incomplete = true;
}

/* ---- Which places were one: see cache/keys/links.h ---- */

/* Adds the digest of each file among the facts to `digests`, with a value if it was there before.
 */
static void tally_digests(const struct string_map *facts, struct string_map *digests)
{
    MAP_FOR_EACH (fact, facts) {
        if (fact_is_file(fact->value) && !text_ends_with(fact->key, PATH_LISTING))
            map_set(digests, fact->value, map_find(digests, fact->value) ? "repeated" : NULL);
    }
}

/* The compiler does not open the system headers that a precompiled header holds. */
static struct short_text identify(const struct dependencies *dependencies, const char *place)
{
    const char *seen = map_get(&dependencies->identities, place);
    if (seen)
        return short_text_format("%s", seen);
    AUTO_FREE char *path = place_locate(place, &dependencies->toolchain->layout.roots);
    struct stamp stamp = path ? stamp_of_path(path) : (struct stamp){0};
    return links_identity(&stamp);
}

/* Adds the identity of each file among the facts whose digest is repeated. */
static void identify_twins(const struct dependencies *dependencies, const struct string_map *facts,
                           const struct string_map *digests, struct string_map *identities)
{
    MAP_FOR_EACH (fact, facts) {
        if (fact_is_file(fact->value) && map_get(digests, fact->value))
            map_set(identities, fact->key, identify(dependencies, fact->key).text);
    }
}

/* The user's facts are checked without the toolchain's roots, so there a system place is a path. */
static void identify_for_user(const struct dependencies *dependencies, const char *system_place,
                              struct string_map *identities)
{
    AUTO_FREE char *path = must(place_locate(system_place, &dependencies->toolchain->layout.roots));
    AUTO_FREE char *place = place_encode(path);
    map_set(identities, place, identify(dependencies, system_place).text);
}

static void link_system_files(struct dependencies *dependencies)
{
    AUTO_MAP digests = {0};
    AUTO_MAP identities = {0};
    tally_digests(&dependencies->system, &digests);
    identify_twins(dependencies, &dependencies->system, &digests, &identities);
    links_add_facts(&dependencies->system, &identities);
}

/* A file of the user's may be one with another of theirs, or with a system header. */
static void link_users_files(struct dependencies *dependencies)
{
    AUTO_MAP digests = {0};
    AUTO_MAP identities = {0};
    tally_digests(&dependencies->files, &digests);
    MAP_FOR_EACH (fact, &dependencies->system) {
        if (fact_is_file(fact->value) && map_find(&digests, fact->value)) {
            identify_for_user(dependencies, fact->key, &identities);
            map_set(&digests, fact->value, "repeated");
        }
    }
    identify_twins(dependencies, &dependencies->files, &digests, &identities);
    links_add_facts(&dependencies->files, &identities);
}

/* `searched` has the identities of the folders that options put on the search path. One of them may
 * also be a system folder, which the compiler searches anyway. */
static void link_folders(struct dependencies *dependencies, struct string_map *searched)
{
    AUTO_MAP by_identity = {0};
    MAP_FOR_EACH (folder, searched)
        map_set(&by_identity, folder->value, NULL);
    MAP_FOR_EACH (fact, &dependencies->system) {
        const char *identity = map_get(&dependencies->identities, fact->key);
        if (identity && map_find(&by_identity, identity))
            identify_for_user(dependencies, fact->key, searched);
    }
    if (map_count(searched) > 1)
        links_add_facts(&dependencies->files, searched);
}

/* ---- The trace ---- */

static void add_record(struct dependencies *dependencies, const char *workdir,
                       const struct trace_record *record, const char *place,
                       struct string_map *searched)
{
    if (record->event == TRACE_SEARCHED) {
        AUTO_FREE char *stored = place_encode(place);
        map_set(searched, stored, links_identity(&record->stamp).text);
    }
    AUTO_FREE char *copy =
        record->event == TRACE_COPIED ? trace_copy_path(workdir, &record->stamp) : NULL;
    add_place(dependencies, place, &record->stamp, copy);
}

void dependencies_read_trace(struct dependencies *dependencies, const char *workdir)
{
    AUTO_FREE char *trace_path = must_format("%s/" WORKER_TRACE_FILE, workdir);
    size_t size = 0;
    AUTO_FREE char *trace = file_read(trace_path, MAX_TRACE_BYTES, &size, NULL);
    bool shows_tracing = false;
    AUTO_MAP searched = {0};
    for (size_t offset = 0; trace && offset + sizeof(struct trace_record) < size;) {
        struct trace_record record;
        memcpy(&record, trace + offset, sizeof record);
        const char *place = trace + offset + sizeof record;
        if (record.event == TRACE_WORKS)
            shows_tracing = true;
        else if (record.event == TRACE_CLOCK)
            dependencies->read_clock = true;
        else if (record.event == TRACE_WROTE)
            dependencies->wrote_elsewhere = true;
        else if (text_equals(place, VIEW_SOUGHT_SOURCE))
            dependencies->sought_source = true;
        else
            add_record(dependencies, workdir, &record, place, &searched);
        offset += sizeof record + strlen(place) + 1;
    }
    if (!shows_tracing)
        dependencies->are_incomplete = true;
    link_folders(dependencies, &searched);
    link_users_files(dependencies);
    link_system_files(dependencies);
}

bool dependencies_probe(struct dependencies *dependencies, const char *root, const char *path)
{
    AUTO_FREE char *place = must_format("%s/%s", root, path);
    AUTO_FREE char *real_path = must(place_locate(place, dependencies->user_roots));
    struct stamp stamp = stamp_of_path(real_path);
    add_fact(dependencies, &dependencies->files, place, real_path, &stamp, NULL);
    return stamp.kind != STAMP_ABSENT;
}

char *dependencies_read_file(struct dependencies *dependencies, const char *path)
{
    const char *in_root = text_after(path, VIEW_PREFIX);
    bool is_relative = path[0] != '/';
    AUTO_FREE char *place =
        must_format("%s%s", is_relative ? TRACE_CURRENT_ROOT "/" : "", in_root ? in_root : path);
    const char *fact = map_get(&dependencies->files, place);
    AUTO_FREE char *real_path = fact ? place_locate(place, dependencies->user_roots) : NULL;
    size_t size = 0;
    AUTO_FREE char *text =
        real_path ? file_read(real_path, UNIT_MAX_FILE_BYTES, &size, NULL) : NULL;
    if (!text || strlen(text) != size)
        return NULL;
    struct digest digest = digest_of_bytes(text, size);
    if (!text_equals(digest_to_hex(&digest).text, fact))
        dependencies->are_incomplete = true;
    return must_copy(text);
}

void dependencies_clear(struct dependencies *dependencies)
{
    map_clear(&dependencies->files);
    map_clear(&dependencies->system);
    map_clear(&dependencies->identities);
    *dependencies =
        (struct dependencies){dependencies->user_roots, .toolchain = dependencies->toolchain};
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
