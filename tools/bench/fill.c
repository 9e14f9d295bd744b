/*
 * Fills a store with copies of one real entry, since compiling 100,000 kernels would take an hour.
 *
 *     kiln-fill sources FOLDER KEY COUNT SOURCE
 *     kiln-fill defines FOLDER KEY COUNT SOURCE
 *
 * FOLDER is a KILN_DIR that holds the entry KEY. Copies numbered from 1 to COUNT - 1 are added.
 */
#include "cache/store/schema.h"
#include "cache/store/store.h"
#include "client/base/base.h"

#include <err.h>

/* Stores the entry as if it had been compiled from SOURCE, then a space and the copy's number. */
static void add_sources(struct sql *store, struct entry *entry, const struct string_map *facts,
                        const char *original, long count)
{
    for (long number = 1; number < count; number++) {
        AUTO_FREE char *source = must_format("%s %ld\n", original, number);
        struct digest digest = digest_of_bytes(source, strlen(source));
        json_object_set_new(json_object_get(entry->inputs, "headers"), "source.hip",
                            digest_to_json(&digest));
        entry_seal(entry);
        store_put(store, entry, facts, source);
    }
}

/* Stores the entry with many values of a macro, on three targets, and last used in random order. */
static void add_defines(struct sql *store, struct entry *entry, const struct string_map *facts,
                        const char *original, long count)
{
    static const char *const targets[] = {"gfx942", "gfx90a", "gfx1100"};
    for (long number = 1; number < count; number++) {
        json_object_set_new(json_object_get(entry->inputs, "defines"), "SERIAL",
                            json_sprintf("%ld", number));
        target_parse(targets[number % COUNT_OF(targets)], &entry->target, NULL);
        entry_seal(entry);
        store_put(store, entry, facts, original);
    }
    sql_script(store, "UPDATE entries SET used_ms = used_ms - abs(random() % 1000000000)");
}

int main(int argc, char **argv)
{
    struct digest key;
    if (argc != 6 || !digest_from_hex(argv[3], &key))
        errx(2, "usage: kiln-fill sources|defines FOLDER KEY COUNT SOURCE");
    must_allocate_json();

    AUTO_FREE char *path = must_format("%s/" STORE_FILE, argv[2]);
    struct kiln_error error;
    struct sql *store = schema_open_for_writing(path, &error);
    AUTO_ENTRY *entry = store ? store_get(store, &key) : NULL;
    AUTO_MAP facts = {0};
    if (!entry || !store_get_system_facts(store, &entry->system, &facts))
        errx(1, "cannot read the entry %s of %s", argv[3], path);

    long count = strtol(argv[4], NULL, 10);
    sql_script(store, "BEGIN");
    if (text_equals(argv[1], "sources"))
        add_sources(store, entry, &facts, argv[5], count);
    else
        add_defines(store, entry, &facts, argv[5], count);
    sql_script(store, "COMMIT");

    if (!sql_check(store, &error))
        errx(1, "%s", error.message);
    sql_close(store);
    return 0;
}
