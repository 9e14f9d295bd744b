#include "cache/entry/fingerprints.h"
#include "client/base/fields.h"
#include "tests/unit.h"

static struct digest kernel_print(const char *inputs_text, const char *labels_text,
                                  const char *arch)
{
    json_auto_t *inputs = json_loads(inputs_text, 0, NULL);
    json_auto_t *labels = json_loads(labels_text, 0, NULL);
    struct target target;
    assert_true(inputs && labels && target_parse(arch, &target, NULL));
    struct entry_labels fields = {.family = (char *)json_get_string(labels, "family"),
                                  .variant = (char *)json_get_string(labels, "variant"),
                                  .params = json_object_get(labels, "params")};
    return fingerprints_of_request(inputs, &fields, &target).of[FINGERPRINT_KERNEL];
}

static bool same(struct digest a, struct digest b)
{
    return digest_equals(&a, &b);
}

static void a_source_is_the_same_kernel_in_another_release(void **state)
{
    (void)state;
    const char *old = "{\"source\": \"a\", \"shims\": \"1\", \"recipe\": 1}";
    const char *new = "{\"source\": \"a\", \"shims\": \"2\", \"recipe\": 2}";
    const char *edited = "{\"source\": \"b\", \"shims\": \"1\", \"recipe\": 1}";
    assert_true(same(kernel_print(old, "{}", "gfx942"), kernel_print(new, "{}", "gfx942")));
    assert_false(same(kernel_print(old, "{}", "gfx942"), kernel_print(edited, "{}", "gfx942")));
}

static void a_built_in_variant_is_the_same_kernel_in_another_release(void **state)
{
    (void)state;
    const char *old = "{\"headers\": {\"f/tuned.hip\": \"1\"}, \"defines\": {\"TILE\": \"64\"}}";
    const char *new = "{\"headers\": {\"f/tuned.hip\": \"2\"}, \"defines\": {\"TILE\": \"32\"}}";
    const char *one = "{\"family\": \"f\", \"variant\": \"tuned\", \"params\": {\"n\": 1}}";
    const char *two = "{\"family\": \"f\", \"variant\": \"tuned\", \"params\": {\"n\": 2}}";
    assert_true(same(kernel_print(old, one, "gfx942"), kernel_print(new, one, "gfx942")));
    assert_false(same(kernel_print(old, one, "gfx942"), kernel_print(old, two, "gfx942")));
}

static void a_processor_is_the_same_with_any_features(void **state)
{
    (void)state;
    assert_true(same(kernel_print("{}", "{}", "sm_90"), kernel_print("{}", "{}", "sm_90a")));
    assert_true(
        same(kernel_print("{}", "{}", "gfx90a"), kernel_print("{}", "{}", "gfx90a:xnack+")));
    assert_false(same(kernel_print("{}", "{}", "gfx90a"), kernel_print("{}", "{}", "gfx90c")));
}

#define PASS(WORDS)                                                                  \
    "{\"cc\": {}, \"name\": \"a.cu\", \"source\": \"a\", \"options\": [\"/clang\", " \
    "\"-cc1\", " WORDS ", \"-x\", \"hip\", \"a.cu\"]}"

static void a_pass_is_known_by_the_options_that_only_a_user_gives(void **state)
{
    (void)state;
    const char *old = PASS("\"-O3\", \"-D\", \"N=1\", \"-I\", \"/rocm-6/include\", \"-D__CFI=1\"");
    const char *new = PASS("\"-D\", \"N=1\", \"-include\", \"__clang.h\", \"-fnew\", \"-O3\"");
    const char *const others[] = {
        PASS("\"-O3\", \"-D\", \"N=2\""),
        PASS("\"-O1\", \"-D\", \"N=1\""),
        PASS("\"-O3\", \"-D\", \"N=1\", \"-ffast-math\""),
        PASS("\"-O3\", \"-D\", \"N=1\", \"-include\", \"config.h\""),
    };
    struct digest blocked = kernel_print(old, "{}", "gfx942");
    assert_true(same(blocked, kernel_print(new, "{}", "gfx942")));
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(same(blocked, kernel_print(others[i], "{}", "gfx942")));
}

#define TRITON(FIELDS) "{\"name\": \"k\", \"triton\": {" FIELDS "}}"

static void a_triton_kernel_is_known_by_its_ir_and_its_tuning(void **state)
{
    (void)state;
    const char *old = TRITON("\"compiler\": 1, \"ir\": \"a\", \"options\": {\"kpack\": 1}");
    const char *new =
        TRITON("\"compiler\": 2, \"ir\": \"a\", \"options\": {\"kpack\": 1, \"x\": 1}");
    const char *tuned = TRITON("\"compiler\": 1, \"ir\": \"a\", \"options\": {\"kpack\": 2}");
    const char *edited = TRITON("\"compiler\": 1, \"ir\": \"b\", \"options\": {\"kpack\": 1}");
    struct digest blocked = kernel_print(old, "{}", "gfx942");
    assert_true(same(blocked, kernel_print(new, "{}", "gfx942")));
    assert_false(same(blocked, kernel_print(tuned, "{}", "gfx942")));
    assert_false(same(blocked, kernel_print(edited, "{}", "gfx942")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_source_is_the_same_kernel_in_another_release),
        cmocka_unit_test(a_built_in_variant_is_the_same_kernel_in_another_release),
        cmocka_unit_test(a_processor_is_the_same_with_any_features),
        cmocka_unit_test(a_pass_is_known_by_the_options_that_only_a_user_gives),
        cmocka_unit_test(a_triton_kernel_is_known_by_its_ir_and_its_tuning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
