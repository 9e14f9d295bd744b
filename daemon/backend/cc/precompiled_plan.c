/* Chooses the heads that are worth a precompiled header. */
#include "daemon/backend/cc/precompiled.h"

#include <utlist.h>

/* One compile's choice. */
struct choice {
    struct compilation *compilation;
    const struct frontend *frontend;
    const struct precompiled *precompiled;
    const struct heads *heads;
    struct digest object;
    size_t covered; /* The size of the longest head that has a header, or is to get one. */
};

/* Returns whether an earlier compile had a head with these inputs, and remembers this one. */
static bool was_seen(const json_t *inputs)
{
    enum { SLOTS = 1 << 14 };
    static _Atomic uint64_t seen[SLOTS];
    struct digest digest = digest_of_json(inputs);
    uint64_t number = 0;
    memcpy(&number, digest.bytes, sizeof number);
    return atomic_exchange(&seen[number % SLOTS], number) == number;
}

/* Returns how many heads there are up to the longest that an earlier compile had too. */
static size_t count_shared(const struct choice *choice)
{
    size_t count = 0;
    for (size_t i = 0; i < choice->heads->count; i++) {
        json_auto_t *inputs = precompiled_inputs(choice->precompiled, &choice->heads->items[i]);
        count = was_seen(inputs) ? i + 1 : count;
    }
    return count;
}

/* Returns how many heads there are before the body of the last header. That is often the kernel's
 * own, which the next build's macros or an edit will change. */
static size_t count_before_last_body(const struct heads *heads)
{
    const struct head *last = &heads->items[heads->count - 1];
    return heads->count - (heads->count > 1 && last[-1].open_count > last->open_count);
}

/* Plans a header for the longest usable head of the first `count`, if that would cover at least
 * this much more of the preprocessor's output. */
static void plan_longest(struct choice *choice, size_t count, size_t min_gain_per_mille)
{
    struct compilation *compilation = choice->compilation;
    size_t min_size = choice->covered + choice->heads->text.size * min_gain_per_mille / 1000;
    size_t max_size = SIZE_MAX;
    for (size_t i = count; i-- > 0 && choice->heads->items[i].size > min_size;) {
        const struct head *head = &choice->heads->items[i];
        json_auto_t *inputs = precompiled_inputs(choice->precompiled, head);
        AUTO_ENTRY *known = head->size <= max_size ? precompiled_find(compilation, inputs) : NULL;
        /* A head that is nearly as long as one that has failed would most likely fail too. */
        if (known && entry_failure(known))
            max_size = head->size - head->size / 100;
        AUTO_MAP rest = {0};
        if (known || head->size > max_size || !precompiled_skip_head(compilation, head, &rest))
            continue;
        AUTO_FREE char *directives = strings_join(&head->directives, "\n");
        AUTO_FREE char *text = must_format("%s%s", directives, *directives ? "\n" : "");
        struct precompiled_plan plan = {(struct unit *)compilation->unit,
                                        *choice->frontend,
                                        *compilation->dependencies.user_roots,
                                        inputs,
                                        head->digest,
                                        text,
                                        rest,
                                        choice->object};
        struct task *task = precompiled_build_new(&plan, compilation);
        LL_APPEND(compilation->pch_builds, task);
        choice->covered = head->size;
        return;
    }
}

/* Debugging information holds a checksum of each file, so there no file may lose any lines. */
static bool has_debug_info(const struct frontend *frontend)
{
    STRINGS_FOR_EACH (option, &frontend->arguments) {
        if (text_starts_with(option, "-debug-info-kind="))
            return true;
    }
    return false;
}

void precompiled_plan(const struct precompiled *precompiled, struct compilation *compilation,
                      const struct frontend *frontend, struct blob object)
{
    enum { SHARED_GAIN_PER_MILLE = 1, GUESSED_GAIN_PER_MILLE = 150 };
    const struct heads *heads = &precompiled->heads;
    if (heads->count == 0)
        return;
    struct choice choice = {compilation,
                            frontend,
                            precompiled,
                            heads,
                            digest_of_bytes(object.data, object.size),
                            precompiled->head ? precompiled->head->size : 0};
    size_t usable = has_debug_info(frontend) ? 1 : heads->count;
    size_t shared = count_shared(&choice);
    plan_longest(&choice, MIN(usable, shared), SHARED_GAIN_PER_MILLE);
    plan_longest(&choice, MIN(usable, count_before_last_body(heads)), GUESSED_GAIN_PER_MILLE);
}
