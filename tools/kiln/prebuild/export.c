/* kiln export: writes entries of the cache as a bundle. */
#include "tools/kiln/prebuild/export.h"

#include "cache/entry/build_step.h"
#include "cache/store/ownership.h"
#include "templates/spec/probe.h"
#include "tools/kiln/inspect/listing.h"

/* Blocks are not exported, so a blocked kernel would be served wherever the bundle goes. */
#define UNLESS_BLOCKED "ok,failed"

/* A secret that came through a pipe is known only to the daemon that read it. */
struct secret_id export_find_secret(void)
{
    struct secret_id id = secret_id_of_environment();
    if (text_starts_with(id.text, SECRET_ID_UNREAD) && inspect_daemon_runs()) {
        json_auto_t *answer = command_send(json_pack("{s:s}", "command", "flush"));
        const char *daemons_id = json_get_string(answer, "secret_id");
        if (daemons_id)
            snprintf(id.text, sizeof id.text, "%s", daemons_id);
    }
    return id;
}

json_t *export_keys(const char *path, struct key_list *keys, const struct readers *sources,
                    bool with_source)
{
    struct kiln_error error;
    struct bundle_counts counts;
    command_require(bundle_write(path, keys, sources, with_source, &counts, &error), &error);
    if (with_source && counts.sources < counts.entries)
        fprintf(stderr,
                "kiln: warning: %" PRId64 " of %" PRId64 " entries have no source, because they "
                "came from the remote or from a bundle without it\n",
                counts.entries - counts.sources, counts.entries);
    return json_pack("{s:o, s:I, s:I, s:I}", "path", text_to_json(path), "entries",
                     (json_int_t)counts.entries, "sources", (json_int_t)counts.sources, "bytes",
                     (json_int_t)stamp_of_path(path).size);
}

void export_print(const json_t *bundle)
{
    int entries = (int)json_get_integer(bundle, "entries");
    print_line("wrote %s: %d %s, %s", json_get_string(bundle, "path"), entries,
               entries == 1 ? "entry" : "entries",
               format_bytes(json_get_integer(bundle, "bytes")).text);
}

/* A bundle is trusted whole, so it gets nothing from the cache that this client would not take. */
static void drop_untrusted(struct key_list *keys, const struct readers *cache)
{
    size_t kept = 0;
    for (size_t i = 0; i < keys->count; i++) {
        AUTO_ENTRY *entry =
            *cache->secret.text ? store_get(cache->items[0].sql, &keys->items[i]) : NULL;
        if (!entry || entry_is_trusted(entry, &cache->secret))
            keys->items[kept++] = keys->items[i];
    }
    if (kept < keys->count)
        fprintf(stderr,
                "kiln: warning: entries that were fetched without this KILN_REMOTE_SECRET are left "
                "out: %zu\n",
                keys->count - kept);
    keys->count = kept;
}

/* ---- The entries that the filters choose, and those without which they would not hit ---- */

/* The choice from one store or bundle. */
struct selection {
    struct key_list *keys;
    struct listing *chosen;
    struct listing probes;     /* Its targets are the unlisted ones among the chosen entries. */
    struct listing passes;     /* Its targets are the host's, and those of the chosen passes. */
    struct string_map sources; /* Each chosen pass adds "DIGEST NAME TARGET" for both of those. */
};

/* Returns NULL unless the row is a pass of hipcc's. The caller frees the text. */
static char *name_source(const struct selection *selection, const struct listing_row *row)
{
    const struct readers *readers = &selection->chosen->readers;
    struct sql *sql = readers->items[readers->count - 1].sql;
    AUTO_ENTRY *entry = row->family ? NULL : store_get(sql, &row->key);
    const char *digest = entry ? json_get_string(entry->inputs, "source") : NULL;
    return digest && row->name && build_step_is_pass(entry->inputs)
               ? must_format("%s %s", digest, row->name)
               : NULL;
}

static void select_row(const struct listing_row *row, void *context)
{
    struct selection *selection = context;
    struct target target;
    key_list_add(selection->keys, &row->key);
    if (target_parse(row->arch, &target, NULL) && target.arch->is_unlisted)
        strings_add_unique(&selection->probes.arches, target.arch->name);

    AUTO_FREE char *source = name_source(selection, row);
    const char *const targets[] = {row->arch, "cpu"};
    for (size_t i = 0; source && i < COUNT_OF(targets); i++) {
        AUTO_FREE char *name = must_format("%s %s", source, targets[i]);
        map_set(&selection->sources, name, NULL);
        strings_add_unique(&selection->passes.arches, targets[i]);
    }
}

/* A build needs its host pass, and the failures that send it on to the shims. Any option may go to
 * one pass alone, so only the source says which passes may belong together. */
static void select_other_pass(const struct listing_row *row, void *context)
{
    struct selection *selection = context;
    bool may_be_needed = row->failure || text_equals(row->arch, "cpu");
    AUTO_FREE char *source = may_be_needed ? name_source(selection, row) : NULL;
    AUTO_FREE char *name = source ? must_format("%s %s", source, row->arch) : NULL;
    if (name && map_find(&selection->sources, name))
        key_list_add(selection->keys, &row->key);
}

static void select_entries(struct listing *listing, struct key_list *keys)
{
    struct selection selection = {keys,
                                  listing,
                                  {.name = PROBE_FILE, .bundle = listing->bundle},
                                  .passes = {.bundle = listing->bundle}};
    listing_visit(listing, select_row, &selection);
    /* A kernel for a GPU that the table lacks takes along the probe with that GPU's facts. */
    if (selection.probes.arches.count > 0)
        listing_add_keys(&selection.probes, keys);
    strings_add(&selection.passes.statuses, UNLESS_BLOCKED);
    if (selection.passes.arches.count > 0)
        listing_visit(&selection.passes, select_other_pass, &selection);
    listing_clear(&selection.probes);
    listing_clear(&selection.passes);
    map_clear(&selection.sources);
}

/* ---- The command ---- */

static int run(int argc, char **argv)
{
    AUTO_LISTING listing = {0};
    AUTO_STRINGS bundles = {0};
    bool with_source = false;
    const struct flag flags[] = {
        FILTER_FLAGS(listing),
        {"bundle", .values = &bundles},
        {"with-source", .is_given = &with_source},
        {0},
    };
    char **paths = command_parse(argc, argv, flags);
    if (!paths[0] || paths[1])
        return command_usage_error("name one bundle to write");

    struct kiln_error error;
    command_require(bundles.count > 0 || ownership_check(inspect_cache_folder(), &error), &error);

    if (listing.statuses.count == 0)
        strings_add(&listing.statuses, UNLESS_BLOCKED);
    AUTO_KEYS keys = {0};
    for (size_t i = 0; i < MAX(bundles.count, 1); i++) {
        listing.bundle = strings_get(&bundles, i); /* With no bundle, this is NULL for the cache. */
        select_entries(&listing, &keys);
    }
    listing.readers.secret = export_find_secret();
    if (bundles.count == 0)
        drop_untrusted(&keys, &listing.readers);
    if (keys.count == 0)
        command_refuse("no entry matches, so %s is not written; see 'kiln ls'", paths[0]);
    json_auto_t *bundle = export_keys(paths[0], &keys, &listing.readers, with_source);
    command_print(bundle, export_print);
    return 0;
}

const struct command command_export = {
    .name = "export",
    .summary = "Write entries of the cache as a bundle",
    .help = "Usage: kiln export BUNDLE [OPTION...]\n"
            "\n"
            "Writes what 'kiln ls' lists with the same options: objects and remembered failures.\n"
            "Blocked kernels are left out, unless --status names them. A source that hipcc\n"
            "built takes along its host code, and the failures that led to the shims.\n"
            "\n" FILTER_HELP
            "  --bundle FILE      Take the entries from this bundle instead of the cache. Give it\n"
            "                     more than once to merge bundles\n"
            "  --with-source      Include each kernel's source, and the lines that its log quotes\n"
            "  --json             Print the result as JSON\n"
            "\n"
            "Example:\n"
            "  kiln export mi300.db --arch gfx942 --newer-than 7d\n",
    .run = run,
};
