/* Fails the Nth write to the store, for every N, through SQLite's own hook for that. */
#include "cache/cache.h"
#include "client/base/file.h"
#include "client/base/memory.h"
#include "tests/unit.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum { ENTRY_COUNT = 3, CODE_BYTES = 10000 };

static struct {
    long writes;
    long first_failing; /* Counted from 1; 0 for none. */
    bool stays_full;
} fault;

static ssize_t failing_pwrite(int fd, const void *data, size_t size, off_t offset)
{
    fault.writes++;
    bool fails = fault.writes == fault.first_failing ||
                 (fault.stays_full && fault.first_failing && fault.writes > fault.first_failing);
    if (!fails)
        return pwrite(fd, data, size, offset);
    assert_true(pwrite(fd, data, size / 2, offset) >= 0);
    errno = fault.stays_full ? ENOSPC : EIO;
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

static enum fit take_any(const struct entry *entry, void *context)
{
    (void)entry;
    (void)context;
    return FIT_GOOD;
}

/* What it holds must be right to the byte. */
static bool holds(struct cache *cache, int number)
{
    struct entry *wanted = make_entry(number);
    struct query query = {wanted->request, &wanted->target, take_any, NULL, NULL, FIT_NONE};
    cache_search_memory(cache, &query);
    cache_search_store(cache, &query);
    if (query.best)
        assert_memory_equal(entry_code(query.best).data, entry_code(wanted).data, CODE_BYTES);
    entry_unref(query.best);
    entry_unref(wanted);
    return query.best != NULL;
}

/* Returns whether the cache claims to have stored it. */
static bool put(struct cache *cache, int number)
{
    struct entry *entry = make_entry(number);
    cache_put(cache, entry, &(struct attachments){.system_facts = &(struct string_map){0}});
    entry_unref(entry);
    assert_true(holds(cache, number));
    struct kiln_error problem;
    return disk_is_well(cache_disk(cache), &problem);
}

static void assert_sound(struct cache *cache)
{
    struct sql *store = disk_begin_read(cache_disk(cache));
    assert_non_null(store);
    assert_true(sql_run(store, "SELECT integrity_check = 'ok' FROM pragma_integrity_check", ""));
    assert_int_equal(sql_run(store, "SELECT count(*) FROM payloads", ""),
                     store_totals(store).entries);
    disk_end_read(cache_disk(cache), store);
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

static void fail_each_write(bool stays_full)
{
    char folder[] = "/dev/shm/kiln-test-XXXXXX";
    assert_non_null(mkdtemp(folder));
    fault.stays_full = stays_full;
    long count = 1;
    while (live_through(folder, count))
        count++;
    assert_true(count > 50);
}

static void test_any_one_write_may_fail(void **state)
{
    (void)state;
    fail_each_write(false);
}

static void test_the_disk_may_fill_at_any_write(void **state)
{
    (void)state;
    fail_each_write(true);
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
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
