/* A compile sees exactly the shims that its key covers. */
#include "daemon/compile/request_key.h"
#include "templates/spec/spec.h"
#include "tests/daemon/fixture.h"

/* Whether the key of a spec, which is JSON with single quotes, covers that set of shims. */
static bool key_covers(const char *text, enum shim_set set)
{
    AUTO_FREE char *quoted = text_replace(text, "'", "\"");
    json_auto_t *json = json_loads(quoted, 0, NULL);
    struct spec spec;
    assert_true(spec_read(&spec, json, &(struct spec_scope){.forms = backend_forms}, NULL));
    struct request_key *key = request_key_new(spec.ladder.rungs[0].unit, NULL);
    struct digest shims = workdir_digest_shims(set);
    bool covers = text_equals(json_get_string(key->inputs, "shims"), digest_to_hex(&shims).text);
    request_key_unref(key);
    spec_clear(&spec);
    return covers;
}

static void test_only_a_users_source_for_amd_has_all_shims_in_its_key(void **state)
{
    (void)state;
    static const struct {
        const char *spec;
        enum shim_set set;
    } cases[] = {
        {"{'arch': 'gfx942', 'source': 'a'}", SHIMS_ALL},
        {"{'arch': 'gfx942', 'template': 'group_norm', 'params': {'dtype': 'f16'}}", SHIMS_DEVICE},
        {"{'arch': 'sm_90', 'source': 'a'}", SHIMS_DEVICE},
        {"{'arch': 'gfx942', 'source': 'a', 'verbatim': true}", SHIMS_NONE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (enum shim_set set = 0; set < SHIM_SET_COUNT; set++)
            assert_int_equal(key_covers(cases[i].spec, set), set == cases[i].set);
    }
}

static void test_no_two_back_ends_share_a_key(void **state)
{
    (void)state;
    AUTO_STRINGS names = {0};
    for (const struct backend *const *backend = backends; *backend; backend++) {
        const char *recipe = (*backend)->recipe;
        AUTO_FREE char *name = must_copy_bytes(recipe, strcspn(recipe, " "));
        assert_false(strings_contain(&names, name));
        strings_add(&names, name);
    }
}

static bool shows(const struct fixture *fixture, enum shim_set set, const char *header)
{
    struct worker_request request = {0};
    assert_true(workdir_prepare(fixture->folder, set, NULL));
    workdir_show(fixture->folder, set, &request);
    AUTO_FREE char *path = must_format("%s/%s", map_get(&request.sealed, "shims"), header);
    codec_clear(&worker_request_codec, &request);
    return file_is_regular(path);
}

static void test_a_compile_is_shown_no_other_shims(void **state)
{
    (void)state;
    struct fixture *fixture = fixture_new();
    assert_true(shows(fixture, SHIMS_ALL, "cuda_fp16.h"));
    assert_true(shows(fixture, SHIMS_DEVICE, "kiln/device.h"));
    assert_false(shows(fixture, SHIMS_DEVICE, "cuda_fp16.h"));
    assert_false(shows(fixture, SHIMS_DEVICE, "kiln/compat/warp.h"));
    assert_false(shows(fixture, SHIMS_NONE, "kiln/device.h"));
    fixture_free(fixture);
}

static void test_a_shim_that_is_missing_or_cut_short_is_written_again(void **state)
{
    (void)state;
    struct fixture *fixture = fixture_new();
    assert_true(workdir_prepare(fixture->folder, SHIMS_ALL, NULL));
    AUTO_FREE char *path = must_format("%s/shims/cuda_fp16.h", fixture->folder);
    int64_t size = stamp_of_path(path).size;

    assert_int_equal(truncate(path, 1), 0);
    assert_true(workdir_prepare(fixture->folder, SHIMS_ALL, NULL));
    assert_int_equal(stamp_of_path(path).size, size);

    assert_int_equal(unlink(path), 0);
    assert_true(workdir_prepare(fixture->folder, SHIMS_ALL, NULL));
    assert_int_equal(stamp_of_path(path).size, size);
    fixture_free(fixture);
}

static void test_a_log_names_no_temporary_folder(void **state)
{
    (void)state;
    AUTO_FREE char *log =
        workdir_hide_paths("/w/1", "/w/1/comgr-a1/include/sub/a.h:1:2: in /w/1/b.o\n"
                                   "-I /w/1/comgr-a1/include -I /usr/include\n");
    assert_string_equal(log, "sub/a.h:1:2: in b.o\n-I include -I /usr/include\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_only_a_users_source_for_amd_has_all_shims_in_its_key),
        cmocka_unit_test(test_no_two_back_ends_share_a_key),
        cmocka_unit_test(test_a_compile_is_shown_no_other_shims),
        cmocka_unit_test(test_a_shim_that_is_missing_or_cut_short_is_written_again),
        cmocka_unit_test(test_a_log_names_no_temporary_folder),
    };
    return cmocka_run_group_tests_name("workdir", tests, NULL, NULL);
}
