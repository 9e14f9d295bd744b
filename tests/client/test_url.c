/* What is shown of a remote's address. */
#include "client/base/base.h"
#include "tests/unit.h"

static void a_plain_url_loses_only_its_login(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"redis://cache", "redis://cache"},
        {TEXT_BOM " rediss://ci:hush@cache-1.example:6380/2/\n", "rediss://cache-1.example:6380/2"},
        {"rediss://:hush+hush==@[::1]:6380/", "rediss://[::1]:6380"},
        {"redis://[2001:470::1]", "redis://[2001:470::1]"},
        {"redis://ci:hu,sh%40@cache", "redis://cache"},
        {"https://hush==@cache/~ci/rocm-7.0/", "https://cache/~ci/rocm-7.0"},
        {"s3://kernels/compiled-for-production", "s3://kernels/compiled-for-production"},
        {"redis://cache/hush", "redis://cache/***"},
        {"redis://cache/0/hush", "redis://cache/***"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *shown = url_without_credentials(cases[i][0]);
        assert_string_equal(shown, cases[i][1]);
    }
}

static void of_a_connection_string_only_the_scheme_is_shown(void **state)
{
    (void)state;
    static const char *const cases[] = {
        "cache:6379,password=hush",
        "cache:6379,password=x@hush",
        "cache:6379;Password=x@hush;ssl=true",
        "cache:6379&password=x@hush",
        "cache:6379/0,password=hush",
        "cache:6379 hush",
        "cache:6379\nhush",
        "cache:6379:hush",
        "cache:6379:x@hush",
        "cache:6379,x@hush",
        "cache,x@hush",
        "cache -a x@hush",
        "host=cache password=hush",
        "password=x@hush",
        "hush,cache",
        "ci:hush",
        "ci:123456",
        ":hush",
        "ci:x@hush@cache",
        "ci:123/hush@cache",
        "ci:123#hush@cache",
        "cache?password=x@hush",
        "cache/0#hush",
        "[hush]:6379",
        "",
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *url = must_format("redis://%s", cases[i]);
        AUTO_FREE char *shown = url_without_credentials(url);
        AUTO_FREE char *shown_without_scheme = url_without_credentials(cases[i]);
        assert_string_equal(shown, "redis://***");
        assert_string_equal(shown_without_scheme, "***");
        assert_false(url_is_plain(url) || url_is_plain(cases[i]));
    }
    AUTO_FREE char *shown = url_without_credentials("password=hush,redis://cache");
    assert_string_equal(shown, "***");
}

static void paths_that_may_hold_a_token_are_hidden_and_still_differ(void **state)
{
    (void)state;
    static const char *const paths[] = {
        "/t/hush-0a1b2c3d-4e5f-6a7b/kernels",
        "/t/hush-0a1b2c3d-4e5f-6a7b/others",
        "/kernels/hushHushHushHushHushHush",
        "/Token/hush",
        "/kernels/sig=hush",
        "/kernels/sig%3Dhush",
        "/ci:hush",
    };
    AUTO_STRINGS seen = {0};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        AUTO_FREE char *url = must_format("https://cache:8443%s", paths[i]);
        AUTO_FREE char *shown = url_without_credentials(url);
        assert_true(url_is_plain(url));
        assert_true(text_matches(shown, "https://cache:8443/\\*\\*\\*????"));
        assert_false(strings_contain(&seen, shown));
        strings_add(&seen, shown);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plain_url_loses_only_its_login),
        cmocka_unit_test(of_a_connection_string_only_the_scheme_is_shown),
        cmocka_unit_test(paths_that_may_hold_a_token_are_hidden_and_still_differ),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
