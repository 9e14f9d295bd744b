#include "templates/unit/ladder.h"

bool spec_scope_allows_paths(const struct spec_scope *scope, struct kiln_error *error)
{
    const struct kiln_error *refusal = scope->refusal_of_paths;
    return !refusal || error_set(error, refusal->kind, "%s", refusal->message);
}

struct rung *ladder_add(struct ladder *ladder, struct unit *unit)
{
    return APPEND(ladder->rungs, ladder->count, (struct rung){.unit = unit});
}

void ladder_add_notice(struct ladder *ladder, const char *format, ...)
{
    AUTO_FREE char *text = must(FORMAT_NEW(format));
    map_set(&ladder->notices, text, NULL);
}

void ladder_truncate(struct ladder *ladder, size_t count)
{
    for (; ladder->count > count; ladder->count--) {
        unit_unref(ladder->rungs[ladder->count - 1].unit);
        json_decref(ladder->rungs[ladder->count - 1].plan);
        strings_clear(&ladder->rungs[ladder->count - 1].kernels);
    }
}

void ladder_clear(struct ladder *ladder)
{
    ladder_truncate(ladder, 0);
    free(ladder->rungs);
    json_decref(ladder->given_params);
    strings_clear(&ladder->default_params);
    map_clear(&ladder->notices);
    *ladder = (struct ladder){0};
}
