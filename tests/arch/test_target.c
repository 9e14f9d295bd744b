#include "arch/arch.h"
#include "client/base/memory.h"
#include "tests/unit.h"

#include <ctype.h>
#include <string.h>

enum { ROUNDS = 20000 };

static struct target parsed(const char *text)
{
    struct target target = {0};
    struct kiln_error error;
    if (!target_parse(text, &target, &error))
        fail_msg("'%s': %s", text, error.message);
    return target;
}

static void ids_become_canonical(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"gfx942", "gfx942"},
        {"GFX90A", "gfx90a"},
        {" gfx1100\r\n", "gfx1100"},
        {"gfx942:xnack-:sramecc+", "gfx942:sramecc+:xnack-"},
        {"gfx1010:XNACK+", "gfx1010:xnack+"},
        {"amdgcn-amd-amdhsa--gfx950:sramecc+:xnack-", "gfx950:sramecc+:xnack-"},
        {"SM_90", "sm_90"},
        {"cpu", "cpu"},
        {"GFX1170", "gfx1170"},
        {"amdgcn-amd-amdhsa--gfx1250-strict:xnack-:sramecc+", "gfx1250-strict:sramecc+:xnack-"},
        {"sm_88", "sm_88"},
        {"sm_100f", "sm_100f"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct target target = parsed(cases[i][0]);
        assert_string_equal(target.id, cases[i][1]);
    }
}

static void mistakes_are_explained(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {NULL, "no target"},
        {" ", "no target"},
        {"gfx94", "nearest: gfx940, gfx941, gfx942 "},
        {"gfx11000", "nearest: gfx1100 "},
        {"gfx1250-", "nearest: gfx1250 "},
        {"gfx1250-a/b", "nearest: gfx1250 "},
        {"gfx1250-withanamethatdoesnotfitinanid", "unknown target"},
        {"gfx702", "too old"},
        {"sm_88:xnack+", "sm_88 has no xnack"},
        {"gxf1100", "nearest: gfx1100 "},
        {"942", "nearest: gfx942 "},
        {"sm90", "nearest: sm_90 "},
        {"MI300X", "nearest: gfx942 "},
        {"native", "such as gfx942"},
        {"gfx11-generic", "generic target"},
        {"gfx942,gfx950", "is a list"},
        {"gfx1100:xnack-", "gfx1100 has no xnack"},
        {"gfx900:sramecc+", "gfx900 has no sramecc"},
        {"gfx942:xnack+:xnack-", "xnack twice"},
        {"gfx942:xnack", "unknown feature 'xnack'"},
        {"gfx942:xnack+-", "unknown feature 'xnack+-'"},
        {"gfx942:", "unknown feature ''"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct target target;
        struct kiln_error error;
        assert_false(target_parse(cases[i][0], &target, &error));
        assert_int_equal(error.kind, KILN_UNKNOWN_ARCH);
        assert_contains(error.message, cases[i][1]);
    }
}

static void an_unlisted_processor_serves_only_itself(void **state)
{
    (void)state;
    struct target strict = parsed("gfx1250-strict");
    struct target again = parsed("gfx1250-strict:xnack-");
    struct target plain = parsed("gfx1250");
    struct target other = parsed("gfx1170");
    assert_true(strict.arch->is_unlisted && !plain.arch->is_unlisted);
    assert_true(target_serves(&strict, &again));
    assert_false(target_serves(&strict, &plain) || target_serves(&plain, &strict));
    assert_false(target_serves(&strict, &other));
}

static void a_long_text_is_refused(void **state)
{
    (void)state;
    AUTO_FREE char *text = must_format("gfx942:%05000d", 0);
    struct target target;
    struct kiln_error error;
    assert_false(target_parse(text, &target, &error));
    assert_contains(error.message, "too long");
}

static void lists_are_taken_as_people_write_them(void **state)
{
    (void)state;
    AUTO_STRINGS ids = {0};
    assert_true(target_parse_list(
        "gfx90a;GFX942:xnack-:sramecc+, gfx1100\tgfx90a;;gfx942:sramecc+:xnack-;\r\n", &ids, NULL));
    AUTO_FREE char *text = strings_join(&ids, " ");
    assert_string_equal(text, "gfx90a gfx942:sramecc+:xnack- gfx1100");

    struct kiln_error error;
    assert_false(target_parse_list("gfx942;gfx9500", &ids, &error));
    assert_contains(error.message, "'gfx9500'");
    assert_false(target_parse_list(" ;, ", &ids, &error));
    assert_contains(error.message, "no target");
}

/* One of the ways to write a target, in which each feature is 0 (left out), 1 (off) or 2 (on). */
static struct target spelled(const struct arch *arch, int sramecc, int xnack, uint64_t *seed)
{
    const char *first = (const char *[]){"", ":sramecc-", ":sramecc+"}[sramecc];
    const char *second = (const char *[]){"", ":xnack-", ":xnack+"}[xnack];
    bool swapped = unit_random(seed, 2);
    AUTO_FREE char *text =
        must_format("%s%s%s", arch->name, swapped ? second : first, swapped ? first : second);
    for (char *c = text; *c; c++)
        *c = (char)(unit_random(seed, 2) ? toupper(*c) : *c);

    struct target target = parsed(text);
    AUTO_FREE char *canonical = must_format("%s%s%s", arch->name, first, second);
    assert_string_equal(target.id, canonical);
    return target;
}

static struct target any_spelling(const struct arch *arch, uint64_t *seed)
{
    int sramecc = arch->has_sramecc ? (int)unit_random(seed, 3) : 0;
    int xnack = arch->has_xnack ? (int)unit_random(seed, 3) : 0;
    return spelled(arch, sramecc, xnack, seed);
}

/* The loader's rule: a feature that the code names must be set the same way on the device. */
static bool runs_on(const struct target *code, const char *sramecc_not, const char *xnack_not)
{
    return !strstr(code->id, sramecc_not) && !strstr(code->id, xnack_not);
}

static bool runs_wherever(const struct target *built, const struct target *wanted)
{
    for (int device = 0; device < 4; device++) {
        const char *sramecc_not = device & 1 ? "sramecc+" : "sramecc-";
        const char *xnack_not = device & 2 ? "xnack+" : "xnack-";
        if (runs_on(wanted, sramecc_not, xnack_not) && !runs_on(built, sramecc_not, xnack_not))
            return false;
    }
    return built->arch == wanted->arch;
}

static void code_serves_exactly_where_it_runs(void **state)
{
    (void)state;
    size_t count = 0;
    const struct arch *arches = arch_table(&count);
    uint64_t seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        const struct arch *arch = &arches[unit_random(&seed, count)];
        const struct arch *other = round % 8 ? arch : &arches[unit_random(&seed, count)];
        struct target built = any_spelling(arch, &seed);
        struct target wanted = any_spelling(other, &seed);
        assert_int_equal(target_serves(&built, &wanted), runs_wherever(&built, &wanted));
    }
}

static void a_damaged_id_is_refused_or_canonical(void **state)
{
    (void)state;
    uint64_t seed = 2;
    int accepted = 0;
    for (int round = 0; round < ROUNDS / 4; round++) {
        char text[] = "gfx942:xnack-:sramecc+";
        for (size_t edits = 1 + unit_random(&seed, 2); edits > 0; edits--)
            text[unit_random(&seed, sizeof text - 1)] = (char)unit_random(&seed, 256);
        struct target target;
        struct kiln_error error;
        if (target_parse(text, &target, &error)) {
            struct target again = parsed(target.id);
            assert_string_equal(again.id, target.id);
            accepted++;
        } else {
            assert_int_equal(error.kind, KILN_UNKNOWN_ARCH);
        }
    }
    assert_in_range(accepted, 1, ROUNDS / 40);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_become_canonical),
        cmocka_unit_test(mistakes_are_explained),
        cmocka_unit_test(an_unlisted_processor_serves_only_itself),
        cmocka_unit_test(a_long_text_is_refused),
        cmocka_unit_test(lists_are_taken_as_people_write_them),
        cmocka_unit_test(code_serves_exactly_where_it_runs),
        cmocka_unit_test(a_damaged_id_is_refused_or_canonical),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
