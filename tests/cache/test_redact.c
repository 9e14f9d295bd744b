/* The forms of log that the tests of the programs cannot draw from the compilers that they have. */
#include "cache/entry/redact.h"
#include "tests/unit.h"

static void assert_redacted(const char *log, const char *expected)
{
    AUTO_ENTRY *entry = entry_new();
    entry->report.log = must_copy(log);
    for (int calls = 0; calls < 2; calls++) {
        entry_redact(entry, false);
        assert_string_equal(entry->report.log, expected);
    }
}

/* NVRTC 13.0 wrote these lines. NVRTC 12.0 quotes no source. */
static void test_nvrtc_keeps_the_lines_that_continue_a_diagnostic(void **state)
{
    (void)state;
    assert_redacted("f.cu(2): error: no instance of overloaded function \"g\" matches\n"
                    "            argument types are: (int)\n"
                    "  \t*x = g(1); /* secret */\n"
                    "  \t     ^\n"
                    "          detected during instantiation of \"T f(T) [with T=int]\" at line 5\n"
                    "Remark: The warnings can be suppressed\n",
                    "f.cu(2): error: no instance of overloaded function \"g\" matches\n"
                    "            argument types are: (int)\n"
                    "          detected during instantiation of \"T f(T) [with T=int]\" at line 5\n"
                    "Remark: The warnings can be suppressed\n");
}

static void test_source_needs_neither_a_margin_nor_an_indent(void **state)
{
    (void)state;
    assert_redacted("<inline asm>:1:1: error: invalid instruction\nv_secret v0\n^~~~~~~~\nend",
                    "<inline asm>:1:1: error: invalid instruction\nend");
}

static void test_the_lines_that_a_long_log_was_cut_in_go(void **state)
{
    (void)state;
    assert_redacted("a: warning: one\n  int sec\n[...]\nret;\nb: warning: two\n",
                    "a: warning: one\n...\nb: warning: two\n");
}

static void test_a_statement_that_llvm_quotes_goes_with_all_its_lines(void **state)
{
    (void)state;
    assert_redacted(
        "LLVM ERROR: Nested variants found in inline asm string: '$(\n$(\nsecret;\n$)'\n",
        "LLVM ERROR: Nested variants found in inline asm string: ...\n");
    assert_redacted("a:1:2: error: invalid operand in inline asm: 'v_a ${0:z} ; it'\nsecret'\n"
                    "a:1:2: error: unknown token\n1 error generated\n",
                    "a:1:2: error: invalid operand in inline asm: ...\n"
                    "a:1:2: error: unknown token\n1 error generated\n");
}

static void test_the_secret_of_a_fetch_is_never_passed_on(void **state)
{
    (void)state;
    for (int keeps_source = 0; keeps_source <= 1; keeps_source++) {
        AUTO_ENTRY *entry = entry_new();
        entry->labels.fetched_with = must_copy("0123");
        entry_redact(entry, keeps_source);
        assert_null(entry->labels.fetched_with);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_nvrtc_keeps_the_lines_that_continue_a_diagnostic),
        cmocka_unit_test(test_source_needs_neither_a_margin_nor_an_indent),
        cmocka_unit_test(test_the_lines_that_a_long_log_was_cut_in_go),
        cmocka_unit_test(test_a_statement_that_llvm_quotes_goes_with_all_its_lines),
        cmocka_unit_test(test_the_secret_of_a_fetch_is_never_passed_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
