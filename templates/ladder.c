#include "templates/ladder.h"

#include "client/base/memory.h"
#include "client/base/text.h"

void ladder_add(struct ladder *ladder, struct unit *unit, json_t *plan)
{
    ladder->rungs = must_resize(ladder->rungs, ladder->count + 1, sizeof *ladder->rungs);
    ladder->rungs[ladder->count++] = (struct rung){.unit = unit, .plan = plan};
}

void ladder_add_notice(struct ladder *ladder, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = must(text_vformat(format, arguments));
    va_end(arguments);
    if (!ladder->notices)
        ladder->notices = json_object();
    json_object_set_new_nocheck(ladder->notices, text, json_true());
}

void ladder_truncate(struct ladder *ladder, size_t count)
{
    for (; ladder->count > count; ladder->count--) {
        unit_unref(ladder->rungs[ladder->count - 1].unit);
        json_decref(ladder->rungs[ladder->count - 1].plan);
    }
}

void ladder_clear(struct ladder *ladder)
{
    ladder_truncate(ladder, 0);
    free(ladder->rungs);
    json_decref(ladder->passed_over);
    json_decref(ladder->notices);
    *ladder = (struct ladder){0};
}
