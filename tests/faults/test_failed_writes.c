/*
 * Fails the Nth write to the store, for every N, through SQLite's own hook for that, and zeroes the
 * Nth page. It runs from the top of the source tree.
 */
#include "cache/tiers.h"
#include "tests/unit.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

enum { ENTRY_COUNT = 3, CODE_BYTES = 10000 };

enum fault_kind { FAILS_ONCE, STAYS_FULL, KILLS };

static struct {
    long writes;
    long first_failing; /* Counted from 1; 0 for none. */
    enum fault_kind kind;
} fault;

static ssize_t failing_pwrite(int fd, const void *data, size_t size, off_t offset)
{
    fault.writes++;
    bool fails =
        fault.writes == fault.first_failing ||
        (fault.kind == STAYS_FULL && fault.first_failing && fault.writes > fault.first_failing);
    if (!fails)
        return pwrite(fd, data, size, offset);
    assert_true(pwrite(fd, data, size / 2, offset) >= 0);
    if (fault.kind == KILLS)
        raise(SIGKILL);
    errno = fault.kind == STAYS_FULL ? ENOSPC : EIO;
    return -1;
}

static struct entry *make_entry(int number)
{
    struct entry *entry = entry_new();
    assert_true(target_parse("gfx942", &entry->target, NULL));
    entry->inputs = json_pack("{s:i}", "number", number);
    char *code = must_alloc(CODE_BYTES);
    entry_add_part(entry, ENTRY_PART_CODE, (struct blob){code, CODE_BYTES});
    uint64_t seed = (uint64_t)number;
    for (size_t i = 0; i < CODE_BYTES; i++)
        code[i] = (char)unit_random(&seed, 256);
    entry_seal(entry);
    return entry;
}

/* Returns whether the cache has the entry, whose code must then be right to the byte. */
static bool holds(struct cache *cache, int number)
{
    struct entry *wanted = make_entry(number);
    struct lookup lookup = {.request = wanted->request, .target = &wanted->target};
    AUTO_ENTRY *found = tiers_search(&(struct tiers){.cache = cache}, &lookup, REACH_CACHE).entry;
    if (found)
        assert_memory_equal(entry_code(found).data, entry_code(wanted).data, CODE_BYTES);
    entry_unref(wanted);
    return found != NULL;
}

/* Returns whether the cache claims to have stored it. */
static bool put(struct cache *cache, int number)
{
    struct entry *entry = make_entry(number);
    cache_put(cache, entry, &(struct string_map){0}, NULL);
    entry_unref(entry);
    assert_true(holds(cache, number));
    struct kiln_error problem;
    return cache_is_well(cache, &problem);
}

static void assert_sound(struct cache *cache)
{
    struct sql *store = cache_begin_read(cache, NULL);
    assert_non_null(store);
    assert_true(sql_run(store, "SELECT integrity_check = 'ok' FROM pragma_integrity_check", ""));
    assert_int_equal(sql_run(store, "SELECT count(*) FROM payloads", ""),
                     store_totals(store).entries[ENTRY_KERNEL]);
    cache_end_read(cache, store, NULL);
}

/* Returns whether the write that was to fail came at all. */
static bool live_through(const char *folder, long first_failing)
{
    fault.writes = 0;
    fault.first_failing = first_failing;
    bool stored[ENTRY_COUNT];
    struct cache *cache = cache_open(folder, INT64_MAX);
    for (int i = 0; i < ENTRY_COUNT; i++)
        stored[i] = put(cache, i);
    cache_close(cache);
    bool failed = fault.writes >= first_failing;

    fault.first_failing = 0;
    cache = cache_open(folder, INT64_MAX);
    assert_true(put(cache, ENTRY_COUNT));
    for (int i = 0; i < ENTRY_COUNT; i++)
        assert_true(holds(cache, i) || !stored[i]);
    assert_sound(cache);
    cache_close(cache);
    file_remove_tree(folder);
    return failed;
}

/* Returns every row of a store as text, in the current format. The caller frees it. */
static char *dump_store(const char *path)
{
    static const char entries[] = "SELECT id, key, request, arch, system, kind, kernel, code, name,"
                                  " family, variant, settings, toolchain, failure, bytes,"
                                  " compile_ms, created_ms, used_ms, hits FROM entries";
    static const char *const queries[] = {
        entries,
        "SELECT id, key, request, code, cause, removed_ms, packed FROM tombstones",
        "SELECT * FROM payloads",
        "SELECT * FROM system_facts",
        "SELECT * FROM toolchains",
        "SELECT * FROM counts ORDER BY kind",
        "SELECT bytes FROM totals",
        "PRAGMA integrity_check",
    };
    struct sql *store = schema_open_for_reading(path, NULL);
    assert_non_null(store);
    struct buffer dump = {0};
    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        sqlite3_stmt *rows = sql_query(store, queries[i], "");
        while (sql_next(store, rows)) {
            for (int column = 0; column < sqlite3_column_count(rows); column++) {
                const void *value = sqlite3_column_blob(rows, column);
                struct digest digest =
                    digest_of_bytes(value, (size_t)sqlite3_column_bytes(rows, column));
                buffer_printf(&dump, "%zu:%.12s ", i, digest_to_hex(&digest).text);
            }
        }
    }
    assert_true(sql_check(store, NULL));
    sql_close(store);
    return buffer_finish(&dump);
}

static void copy_old_store(const char *folder, const char *path)
{
    size_t size = 0;
    AUTO_FREE char *old = file_read("tests/cases/formats/1/cache/cache.db", 1 << 20, &size, NULL);
    assert_true(old && file_make_folder(folder, NULL) && file_write(path, old, size, NULL));
}

/* Opens and closes the cache in a child. Returns whether the write that was to fail came at all. */
static bool open_in_child(const char *folder, long first_failing)
{
    pid_t child = fork();
    if (child == 0) {
        fault.writes = 0;
        fault.first_failing = first_failing;
        cache_close(cache_open(folder, INT64_MAX));
        _exit(fault.writes >= first_failing);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status) || (fault.kind == KILLS && WTERMSIG(status) == SIGKILL));
    return status != 0;
}

/* A store of format 1 must be whole after a migration that was cut short, and after the next. */
static bool migrate_through(const char *folder, long first_failing)
{
    AUTO_FREE char *path = must_format("%s/" STORE_FILE, folder);
    fault.first_failing = 0;
    copy_old_store(folder, path);
    AUTO_FREE char *before = dump_store(path);
    bool failed = open_in_child(folder, first_failing);
    AUTO_FREE char *interrupted = dump_store(path);
    assert_string_equal(interrupted, before);

    struct sql *store = schema_open_for_writing(path, NULL);
    assert_true(store && schema_version(store) == SCHEMA_VERSION);
    sql_close(store);
    AUTO_FREE char *migrated = dump_store(path);
    assert_string_equal(migrated, before);
    file_remove_tree(folder);
    return failed;
}

static void zero_page(const char *path, int64_t index)
{
    static const char zeros[SCHEMA_PAGE_BYTES];
    int fd = open(path, O_WRONLY);
    assert_int_equal(pwrite(fd, zeros, sizeof zeros, index * SCHEMA_PAGE_BYTES), sizeof zeros);
    close(fd);
}

static void stock(const char *folder, int count)
{
    fault.first_failing = 0;
    struct cache *cache = cache_open(folder, INT64_MAX);
    for (int i = 0; i < count; i++)
        assert_true(put(cache, i));
    cache_close(cache);
}

/* A salvage that was cut short must be finished by the next daemon. */
static bool salvage_through(const char *folder, long first_failing)
{
    AUTO_FREE char *path = must_format("%s/" STORE_FILE, folder);
    stock(folder, 1);
    zero_page(path, 0);
    bool failed = open_in_child(folder, first_failing);

    struct cache *cache = cache_open(folder, INT64_MAX);
    assert_true(holds(cache, 0));
    assert_true(cache_check_salvage(cache, NULL));
    assert_sound(cache);
    cache_close(cache);
    file_remove_tree(folder);
    return failed;
}

static void fail_each_write(bool (*run)(const char *, long), enum fault_kind kind)
{
    char folder[] = "/dev/shm/kiln-test-XXXXXX";
    assert_non_null(mkdtemp(folder));
    fault.kind = kind;
    long count = 1;
    while (run(folder, count))
        count++;
    assert_true(count > (run == live_through ? 50 : 20));
}

static void test_any_one_write_may_fail(void **state)
{
    (void)state;
    fail_each_write(live_through, FAILS_ONCE);
}

static void test_the_disk_may_fill_at_any_write(void **state)
{
    (void)state;
    fail_each_write(live_through, STAYS_FULL);
}

static void test_a_migration_survives_a_fault_at_any_write(void **state)
{
    (void)state;
    fail_each_write(migrate_through, FAILS_ONCE);
    fail_each_write(migrate_through, STAYS_FULL);
    fail_each_write(migrate_through, KILLS);
}

static void test_a_salvage_survives_a_full_disk_or_a_kill_at_any_write(void **state)
{
    (void)state;
    fail_each_write(salvage_through, STAYS_FULL);
    fail_each_write(salvage_through, KILLS);
}

static enum fit take_any(const struct entry *entry, void *context)
{
    (void)entry, (void)context;
    return FIT_GOOD;
}

/* Counts the entries that the first lookups find in a store with these bytes. */
static int count_survivors(const char *folder, const char *path, int count)
{
    struct cache *cache = cache_open(folder, INT64_MAX);
    int found = 0;
    for (int i = 0; i < count; i++) {
        AUTO_ENTRY *wanted = make_entry(i);
        struct query query = {wanted->request, &wanted->target, .judge = take_any};
        cache_check_store(cache);
        cache_search_store(cache, &query);
        found += query.best != NULL;
        entry_unref(query.best);
    }
    struct check check = cache_examine(cache, false);
    codec_clear(&problem_list_codec, &check.problems);
    assert_sound(cache);
    cache_close(cache);
    schema_delete_damaged(path);
    return found;
}

/* A leaf of `payloads` holds the start of two of these entries, and an overflow page part of one.
 */
static void test_a_lost_page_costs_only_the_entries_on_it(void **state)
{
    (void)state;
    enum { COUNT = 6 };
    char folder[] = "/dev/shm/kiln-test-XXXXXX";
    assert_non_null(mkdtemp(folder));
    AUTO_FREE char *path = must_format("%s/" STORE_FILE, folder);
    stock(folder, COUNT);
    size_t size = 0;
    AUTO_FREE char *whole = file_read(path, 1 << 20, &size, NULL);

    int lost_in_all = 0;
    for (size_t page = 0; page < size / SCHEMA_PAGE_BYTES; page++) {
        assert_true(file_write(path, whole, size, NULL));
        zero_page(path, (int64_t)page);
        int lost = COUNT - count_survivors(folder, path, COUNT);
        assert_in_range(lost, 0, 2);
        lost_in_all += lost;
    }
    assert_int_equal(lost_in_all, COUNT * (CODE_BYTES / SCHEMA_PAGE_BYTES + 1));

    assert_true(file_write(path, whole, size - SCHEMA_PAGE_BYTES - 100, NULL));
    assert_in_range(count_survivors(folder, path, COUNT), COUNT - 2, COUNT - 1);
    file_remove_tree(folder);
}

static void test_a_reader_of_an_old_store_outlasts_its_migration(void **state)
{
    (void)state;
    char folder[] = "/dev/shm/kiln-test-XXXXXX";
    assert_non_null(mkdtemp(folder));
    AUTO_FREE char *path = must_format("%s/" STORE_FILE, folder);
    fault.first_failing = 0;
    copy_old_store(folder, path);
    struct sql *reader = schema_open_for_reading(path, NULL);
    struct sql *writer = schema_open_for_writing(path, NULL);
    assert_true(reader && writer);
    assert_int_equal(sql_run(reader, "SELECT count(*) FROM entries WHERE kind = 'pch'", ""), 2);
    sql_close(reader);
    sql_close(writer);
    file_remove_tree(folder);
}

int main(void)
{
    sqlite3_vfs *system = sqlite3_vfs_find(NULL);
    system->xSetSystemCall(system, "pwrite64", (sqlite3_syscall_ptr)failing_pwrite);
    /* The cache logs each of hundreds of failures. In this form, cmocka reports on stdout. */
    stderr = must(fopen("/dev/null", "w"));
    cmocka_set_message_output(CM_OUTPUT_TAP);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_any_one_write_may_fail),
        cmocka_unit_test(test_the_disk_may_fill_at_any_write),
        cmocka_unit_test(test_a_migration_survives_a_fault_at_any_write),
        cmocka_unit_test(test_a_salvage_survives_a_full_disk_or_a_kill_at_any_write),
        cmocka_unit_test(test_a_lost_page_costs_only_the_entries_on_it),
        cmocka_unit_test(test_a_reader_of_an_old_store_outlasts_its_migration),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
