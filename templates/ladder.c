#include "templates/ladder.h"

#include "client/base/memory.h"

void ladder_add(struct ladder *ladder, struct unit *unit, json_t *plan)
{
    ladder->rungs = must_resize(ladder->rungs, ladder->count + 1, sizeof *ladder->rungs);
    ladder->rungs[ladder->count++] = (struct rung){.unit = unit, .plan = plan};
}

void ladder_clear(struct ladder *ladder)
{
    for (size_t i = 0; i < ladder->count; i++) {
        unit_unref(ladder->rungs[i].unit);
        json_decref(ladder->rungs[i].plan);
    }
    free(ladder->rungs);
    json_decref(ladder->passed_over);
    *ladder = (struct ladder){0};
}
