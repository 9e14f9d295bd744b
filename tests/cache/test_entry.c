#include "cache/entry/entry.h"
#include "tests/unit.h"

/* Returns whether an entry can be unpacked from this record, which has no parts after it. */
static bool unpacks(const json_t *record)
{
    AUTO_FREE char *text = json_dumps(record, 0);
    AUTO_BLOB packed = blob_pack(text, strlen(text) + 1);
    AUTO_ENTRY *entry = entry_unpack(packed.data, packed.size);
    return entry != NULL;
}

static void test_a_record_that_lacks_a_field_is_refused(void **state)
{
    (void)state;
    AUTO_ENTRY *entry = entry_new();
    entry->inputs = json_object();
    assert_true(target_parse("gfx942", &entry->target, NULL));
    AUTO_BLOB packed = entry_pack(entry);
    json_auto_t *record = blob_unpack_json(packed.data, packed.size);
    assert_true(unpacks(record));

    static const char *const names[] = {"inputs", "arch",   "toolchain", "files",
                                        "system", "labels", "report"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        json_auto_t *partial = json_copy(record);
        json_object_set_new(partial, names[i], json_null());
        assert_false(unpacks(partial));
        json_object_del(partial, names[i]);
        assert_false(unpacks(partial));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_record_that_lacks_a_field_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
