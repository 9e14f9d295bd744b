/* The walk down a ladder, and what it lets the memo keep. The tests play the compiler's part. */
#include "cache/keys/facts.h"
#include "daemon/request/ladder_walk.h"
#include "tests/daemon/fixture.h"

#define ONE_RUNG "{'arch': 'gfx942', 'source': 'a'}"
#define THREE_RUNGS                                    \
    "{'arch': 'gfx942', 'source': 'a', 'wait_ms': 5, " \
    "'fallback': {'source': 'b', 'fallback': {'source': 'c'}}}"

static struct fixture *fixture;
static struct ladder_walk walk;
static struct wire_frame frame;
static struct reply *reply; /* NULL while the walk is at a miss. */

static void end_walk(void)
{
    ladder_walk_clear(&walk);
    walk = (struct ladder_walk){0};
    reply_unref(reply);
    free((char *)frame.json);
}

/* The spec and the hello's further fields are JSON with single quotes. */
static void ask_as(const char *more_of_hello, const char *spec)
{
    end_walk();
    AUTO_FREE char *more = text_replace(more_of_hello, "'", "\"");
    frame = (struct wire_frame){.json = text_replace(spec, "'", "\""),
                                .json_size = strlen(spec),
                                .data = fixture->folder,
                                .data_size = strlen(fixture->folder)};
    walk = (struct ladder_walk){fixture_context(fixture, more), .frame = &frame};
    reply = ladder_walk_advance(&walk);
}

static void ask(const char *spec)
{
    ask_as("", spec);
}

/* Returns what a compile of the walk's miss could give: an object, or a failure of this class. */
static struct entry *make_entry(enum kiln_class failure)
{
    assert_null(reply);
    struct entry *entry = entry_new();
    entry->inputs = json_deep_copy(walk.miss.key->inputs);
    entry->target = walk.spec.target;
    if (failure)
        reason_set(&entry->report.reason, &(struct kiln_error){failure, .message = "it failed"});
    else
        entry_add_part(entry, ENTRY_PART_CODE, (struct blob){must_copy("code"), 4});
    dependencies_seal(&(struct dependencies){.toolchain = walk.miss.toolchain}, entry);
    return entry;
}

static void resume(struct outcome outcome, bool has_joined)
{
    outcome.origin = ORIGIN_COMPILE;
    ladder_walk_resume(&walk, &outcome, has_joined);
    reply = ladder_walk_advance(&walk);
}

/* Stores the entry, takes it over, and hands it to the walk. */
static void deliver(struct entry *entry)
{
    cache_put(fixture->contexts.cache, entry, &(struct string_map){0}, NULL);
    resume((struct outcome){entry, .is_shareable = true}, false);
    entry_unref(entry);
}

static void compile(enum kiln_class failure)
{
    deliver(make_entry(failure));
}

static void fail_with(enum kiln_class kind)
{
    resume((struct outcome){.error.kind = kind}, false);
}

static void assert_reply(enum kiln_status status, enum kiln_class reason, enum origin origin)
{
    assert_non_null(reply);
    assert_int_equal(reply->status, status);
    assert_int_equal(reply->reason, reason);
    assert_int_equal(reply->origin, origin);
    assert_int_equal(reply->entry != NULL, status != KILN_ERROR);
}

/* The first hit reads files to confirm the toolchain, so only the second can be kept. */
static bool memo_may_keep(const char *more_of_hello, const char *spec)
{
    ask_as(more_of_hello, spec);
    ask_as(more_of_hello, spec);
    assert_true(reply && reply->entry && reply->origin == ORIGIN_CACHE);
    return walk.basis.is_complete;
}

static int set_up(void **state)
{
    (void)state;
    fixture = fixture_new();
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    end_walk();
    reply = NULL;
    frame.json = NULL;
    fixture_free(fixture);
    return 0;
}

static void test_a_miss_waits_for_a_compile_and_the_next_request_hits(void **state)
{
    (void)state;
    ask(ONE_RUNG);
    assert_int_equal(walk.state, WALK_AT_MISS);
    compile(KILN_CLASS_NONE);
    assert_reply(KILN_OK, KILN_CLASS_NONE, ORIGIN_COMPILE);
    assert_false(walk.basis.is_complete);
    ask(ONE_RUNG);
    assert_reply(KILN_OK, KILN_CLASS_NONE, ORIGIN_CACHE);
}

static void test_the_first_failure_is_the_reason_for_a_fallback(void **state)
{
    (void)state;
    ask(THREE_RUNGS);
    compile(KILN_PTX_ON_AMD);
    compile(KILN_COMPILE_ERROR);
    compile(KILN_CLASS_NONE);
    assert_reply(KILN_FALLBACK, KILN_PTX_ON_AMD, ORIGIN_COMPILE);
    assert_int_equal(walk.result.attempts.count, 2);
    assert_true(memo_may_keep("", THREE_RUNGS));
    assert_reply(KILN_FALLBACK, KILN_PTX_ON_AMD, ORIGIN_CACHE);
}

static void test_a_fault_is_never_hidden_by_a_fallback(void **state)
{
    (void)state;
    ask(THREE_RUNGS);
    compile(KILN_PTX_ON_AMD);
    fail_with(KILN_OUT_OF_MEMORY);
    assert_reply(KILN_ERROR, KILN_OUT_OF_MEMORY, ORIGIN_COMPILE);
}

static void test_an_io_error_is_tried_once_more(void **state)
{
    (void)state;
    ask(THREE_RUNGS);
    fail_with(KILN_IO_ERROR);
    assert_true(!reply && walk.rung == 0);
    fail_with(KILN_IO_ERROR);
    assert_reply(KILN_ERROR, KILN_IO_ERROR, ORIGIN_COMPILE);
}

static void test_a_request_that_cannot_wait_skips_to_its_last_rung_and_waits_for_that(void **state)
{
    (void)state;
    ask(THREE_RUNGS);
    assert_int_equal(ladder_walk_wait_ms(&walk), 5);
    fail_with(KILN_PENDING);
    assert_true(walk.rung == 2 && ladder_walk_wait_ms(&walk) == -1);
    compile(KILN_CLASS_NONE);
    assert_reply(KILN_FALLBACK, KILN_PENDING, ORIGIN_COMPILE);
}

static void test_a_frozen_client_never_stops_at_a_miss(void **state)
{
    (void)state;
    ask_as(", 'frozen': true", THREE_RUNGS);
    assert_reply(KILN_ERROR, KILN_FROZEN, ORIGIN_COMPILE);
    assert_int_equal(walk.result.attempts.count, 3);
}

static void test_another_requests_compile_serves_only_if_it_read_the_same_files(void **state)
{
    (void)state;
    ask(ONE_RUNG);
    AUTO_ENTRY *of_other_files = make_entry(KILN_CLASS_NONE);
    AUTO_ENTRY *fitting = make_entry(KILN_CLASS_NONE);
    map_set(&of_other_files->files, fixture->folder, NULL);
    memory_tier_add_system_facts(&fixture->contexts.cache->memory, &fitting->system,
                                 &(struct string_map){0});

    resume((struct outcome){of_other_files, .is_shareable = true}, true);
    assert_null(reply);
    resume((struct outcome){fitting, .is_shareable = false}, true);
    assert_null(reply);
    resume((struct outcome){fitting, .is_shareable = true}, true);
    assert_reply(KILN_OK, KILN_CLASS_NONE, ORIGIN_JOINED);
}

static void test_an_object_without_a_wanted_kernel_does_not_serve(void **state)
{
    (void)state;
    ask("{'arch': 'gfx942', 'source': 'a', 'kernels': ['absent']}");
    struct entry *entry = make_entry(KILN_CLASS_NONE);
    entry->labels.name = must_copy("source.hip");
    deliver(entry);
    assert_reply(KILN_ERROR, KILN_NO_KERNEL, ORIGIN_COMPILE);
}

static void test_the_memo_keeps_no_reply_that_read_a_file(void **state)
{
    (void)state;
    fixture_write(fixture, "a.hip", "a");
    fixture_write(fixture, "options", "");
    ask(ONE_RUNG);
    compile(KILN_CLASS_NONE);
    assert_true(memo_may_keep("", ONE_RUNG));
    assert_false(
        memo_may_keep("", "{'arch': 'gfx942', 'source': 'a', 'options': ['-optf=options']}"));
    AUTO_FREE char *records = must_format(", 'record': '%s/kernels.json'", fixture->folder);
    assert_false(memo_may_keep(records, ONE_RUNG));

    ask("{'arch': 'gfx942', 'file': 'a.hip'}");
    compile(KILN_CLASS_NONE);
    assert_false(memo_may_keep("", "{'arch': 'gfx942', 'file': 'a.hip'}"));
}

static void test_the_memo_keeps_no_reply_whose_entry_rests_on_a_file(void **state)
{
    (void)state;
    ask(ONE_RUNG);
    struct entry *entry = make_entry(KILN_CLASS_NONE);
    AUTO_FREE char *absent = must_format("%s/absent.h", fixture->folder);
    map_set(&entry->files, absent, NULL);
    deliver(entry);
    assert_false(memo_may_keep("", ONE_RUNG));
}

static void test_the_memo_keeps_no_reply_with_a_failure_that_expires(void **state)
{
    (void)state;
    ask(THREE_RUNGS);
    struct entry *crash = make_entry(KILN_COMPILER_CRASH);
    crash->expires_ms = clock_monotonic_ms() + 60000;
    deliver(crash);
    compile(KILN_CLASS_NONE);
    assert_false(memo_may_keep("", THREE_RUNGS));
}

static void test_the_memo_keeps_no_reply_with_a_warning(void **state)
{
    (void)state;
    ask(THREE_RUNGS);
    compile(KILN_PTX_ON_AMD);
    compile(KILN_CLASS_NONE);
    assert_true(memo_may_keep(", 'frozen': true", THREE_RUNGS));
    assert_false(memo_may_keep(", 'frozen': true, 'bundles': ['/no/such/bundle']", THREE_RUNGS));
    assert_contains(reply->json, "cannot read the bundle");
}

/* A family of that name may appear in the folder at any time, and would then come first. */
static void test_the_memo_keeps_no_reply_that_searched_a_template_path(void **state)
{
    (void)state;
    const char *spec = "{'arch': 'cpu', 'template': 'group_norm', 'params': {'dtype': 'f16'}}";
    ask(spec);
    assert_true(reply->status != KILN_ERROR && walk.basis.is_complete);
    AUTO_FREE char *searches = must_format(", 'template_path': ['%s']", fixture->folder);
    ask_as(searches, spec);
    assert_true(reply->status != KILN_ERROR && !walk.basis.is_complete);
}

/* This is what a future change that forgets the memo would do. */
static void test_a_basis_is_incomplete_after_anything_undeclared(void **state)
{
    (void)state;
    struct memo_basis basis;
    memo_basis_begin(&basis, fixture->contexts.cache);
    memo_basis_finish(&basis, 0);
    assert_true(basis.is_complete);
    memo_basis_finish(&basis, 1);
    assert_false(basis.is_complete);
    file_is_folder(fixture->folder);
    memo_basis_finish(&basis, 0);
    assert_false(basis.is_complete);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(test_a_miss_waits_for_a_compile_and_the_next_request_hits),
        TEST(test_the_first_failure_is_the_reason_for_a_fallback),
        TEST(test_a_fault_is_never_hidden_by_a_fallback),
        TEST(test_an_io_error_is_tried_once_more),
        TEST(test_a_request_that_cannot_wait_skips_to_its_last_rung_and_waits_for_that),
        TEST(test_a_frozen_client_never_stops_at_a_miss),
        TEST(test_another_requests_compile_serves_only_if_it_read_the_same_files),
        TEST(test_an_object_without_a_wanted_kernel_does_not_serve),
        TEST(test_the_memo_keeps_no_reply_that_read_a_file),
        TEST(test_the_memo_keeps_no_reply_whose_entry_rests_on_a_file),
        TEST(test_the_memo_keeps_no_reply_with_a_failure_that_expires),
        TEST(test_the_memo_keeps_no_reply_with_a_warning),
        TEST(test_the_memo_keeps_no_reply_that_searched_a_template_path),
        TEST(test_a_basis_is_incomplete_after_anything_undeclared),
    };
    return cmocka_run_group_tests_name("ladder walk", tests, NULL, NULL);
}
