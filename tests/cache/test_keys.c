/* Seeded properties of keys: what differs gets another, and what is only spelled otherwise does
 * not. */
#include "cache/entry/entry.h"
#include "client/base/fields.h"
#include "client/base/memory.h"
#include "daemon/compile/request_key.h"
#include "templates/spec/spec.h"
#include "tests/unit.h"

enum { ROUNDS = 20000 };

/* Few, and parts of one another, so that a field that ran into the next would collide. */
static const char *const words[] = {"a", "b", "ab", "aa", "ba", "a1", "_"};

static const char *pick_word(uint64_t *seed)
{
    return words[unit_random(seed, COUNT_OF(words))];
}

static json_t *random_value(uint64_t *seed, int depth)
{
    size_t kind = unit_random(seed, depth > 0 ? 8 : 4);
    if (kind == 0)
        return json_string(unit_random(seed, 4) ? pick_word(seed) : "");
    if (kind == 1)
        return unit_random(seed, 2) ? json_integer((json_int_t)unit_random(seed, 2))
                                    : json_string("1");
    if (kind <= 3)
        return kind == 2 ? json_boolean(unit_random(seed, 2)) : json_null();
    json_t *parts = kind <= 5 ? json_array() : json_object();
    for (size_t count = unit_random(seed, 4); count > 0; count--) {
        json_t *part = random_value(seed, depth - 1);
        if (json_is_array(parts))
            json_array_append_new(parts, part);
        else
            json_object_set_new(parts, pick_word(seed), part);
    }
    return parts;
}

/* Across all that have been seen, keys are equal exactly where meanings are. */
struct census {
    json_t *meaning_by_key;
    json_t *key_by_meaning;
};

static void enter(json_t *table, const char *name, const char *value)
{
    const char *known = json_get_string(table, name);
    if (known)
        assert_string_equal(known, value);
    json_object_set_new(table, name, json_string(value));
}

static void count_in(struct census *census, const struct digest *key, const json_t *meaning)
{
    AUTO_FREE char *text = json_dumps(meaning, JSON_SORT_KEYS | JSON_ENCODE_ANY);
    enter(census->meaning_by_key, digest_to_hex(key).text, text);
    enter(census->key_by_meaning, text, digest_to_hex(key).text);
}

/* It has met both many that differ and many that are the same. */
static void close_census(struct census *census)
{
    assert_in_range(json_object_size(census->meaning_by_key), ROUNDS / 10, ROUNDS - ROUNDS / 10);
    json_decref(census->meaning_by_key);
    json_decref(census->key_by_meaning);
}

static void test_digests_are_equal_exactly_where_values_are(void **state)
{
    (void)state;
    struct census census = {json_object(), json_object()};
    uint64_t seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        json_auto_t *value = random_value(&seed, 3);
        struct digest digest = digest_of_json(value);
        count_in(&census, &digest, value);
    }
    close_census(&census);
}

static json_t *random_members(uint64_t *seed)
{
    json_t *members = json_object();
    for (size_t count = unit_random(seed, 5) / 2; count > 0; count--) {
        const char *name = words[unit_random(seed, 3)];
        json_object_set_new(members, name, json_string(words[unit_random(seed, 3)]));
    }
    return members;
}

static json_t *random_meaning(uint64_t *seed)
{
    static const char *const levels[] = {"-O1", "-O2"};
    json_t *meaning = json_object();
    json_object_set_new(meaning, "source", json_string(words[unit_random(seed, 3)]));
    json_object_set_new(meaning, "defines", random_members(seed));
    json_object_set_new(meaning, "headers", random_members(seed));
    json_object_set_new(meaning, "options", json_pack("[s]", levels[unit_random(seed, 2)]));
    json_object_set_new(meaning, "names",
                        unit_random(seed, 2) ? json_pack("[s, s]", "a", "b")
                                             : json_pack("[s]", "ab"));
    return meaning;
}

/*
 * The same request: macros as options, names repeated and turned round, and what no object shows.
 */
static json_t *respell(const json_t *meaning, uint64_t *seed)
{
    json_t *spec = json_deep_copy(meaning);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (json_object_get(meaning, "defines"), name, value) {
        if (unit_random(seed, 2))
            continue;
        json_array_append_new(json_object_get(spec, "options"),
                              json_sprintf("-D%s=%s", name, json_string_value(value)));
        json_object_del(json_object_get(spec, "defines"), name);
    }
    json_t *names = json_object_get(spec, "names");
    json_array_insert(names, 0, json_array_get(names, unit_random(seed, json_array_size(names))));
    json_object_set_new(spec, "arch", json_string(unit_random(seed, 2) ? "gfx942" : " GFX942"));
    json_object_set_new(spec, "timeout_ms", json_integer(1 + (json_int_t)unit_random(seed, 9)));
    return spec;
}

static struct digest request_of(const json_t *json)
{
    struct spec spec;
    struct kiln_error error;
    if (!spec_read(&spec, json, &(struct spec_scope){0}, &error))
        fail_msg("%s", error.message);
    struct request_key *key = request_key_new(spec.ladder.rungs[0].unit, &error);
    struct digest request = key->digest;
    request_key_unref(key);
    spec_clear(&spec);
    return request;
}

static void test_requests_are_equal_exactly_where_specs_mean_the_same(void **state)
{
    (void)state;
    struct census census = {json_object(), json_object()};
    uint64_t seed = 2;
    for (int round = 0; round < ROUNDS; round++) {
        json_auto_t *meaning = random_meaning(&seed);
        json_auto_t *spec = respell(meaning, &seed);
        struct digest request = request_of(spec);
        count_in(&census, &request, meaning);
    }
    close_census(&census);
}

static void test_keys_are_equal_exactly_where_both_steps_are(void **state)
{
    (void)state;
    static const char *const targets[] = {"gfx942", "gfx942:xnack+", "gfx942:xnack-", "gfx90a"};
    struct census census = {json_object(), json_object()};
    uint64_t seed = 3;
    for (int round = 0; round < ROUNDS; round++) {
        struct entry *entry = entry_new();
        json_auto_t *meaning = json_array();
        struct digest source;
        struct digest file;
        struct digest *digests[] = {&source, &entry->toolchain, &entry->system, &file};
        for (size_t i = 0; i < COUNT_OF(digests); i++) {
            const char *word = words[unit_random(&seed, 3)];
            *digests[i] = digest_of_bytes(word, strlen(word));
            json_array_append_new(meaning, json_string(word));
        }
        const char *place = pick_word(&seed);
        int version = 5 + (int)unit_random(&seed, 2);
        target_parse(targets[unit_random(&seed, COUNT_OF(targets))], &entry->target, NULL);
        entry->inputs = json_pack("{s:o}", "source", digest_to_json(&source));
        map_set(&entry->files, place, digest_to_hex(&file).text);
        entry->report.code_object_version = version;
        entry->report.log = must_format("%d", round);
        json_array_append_new(meaning, json_pack("[s, s, i]", place, entry->target.id, version));
        entry_seal(entry);
        count_in(&census, &entry->key, meaning);
        entry_unref(entry);
    }
    close_census(&census);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_digests_are_equal_exactly_where_values_are),
        cmocka_unit_test(test_requests_are_equal_exactly_where_specs_mean_the_same),
        cmocka_unit_test(test_keys_are_equal_exactly_where_both_steps_are),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
