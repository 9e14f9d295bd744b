#include "daemon/diagnose/inquiry.h"

#include "client/base/fields.h"
#include "client/base/memory.h"
#include "daemon/recipe/method.h"
#include "daemon/recipe/recipe.h"

bool inquiry_begin(struct inquiry *inquiry, const struct unit *unit, json_t *report)
{
    if (json_object_get(report, "reason") && method_for(unit)->trial)
        inquiry->source = method_for(unit)->trial(json_get_string(report, "log"));
    if (inquiry->source)
        inquiry->report = json_incref(report);
    return inquiry->source != NULL;
}

static json_t *write_order(const char *source, const struct arch *arch, const struct layout *layout,
                           const char *folder)
{
    static const struct survey lean = {.mode = MODE_LEAN, .dialect = DIALECT_HIP};
    struct target target;
    target_parse(arch->name, &target, NULL);
    struct unit *unit = unit_new(&target, "trial.hip", "trial");
    json_auto_t *options = recipe_options(unit, &lean, layout);
    json_auto_t *no_roots = json_object();
    unit_unref(unit);
    return recipe_order(&target, source, options, &lean, no_roots, layout, folder);
}

static void add_target(struct inquiry *inquiry, const struct arch *arch)
{
    AUTO_FREE char *before = inquiry->targets;
    inquiry->targets = must_format("%s%s%s", before ? before : "", before ? ", " : "", arch->name);
}

static void conclude(const struct inquiry *inquiry)
{
    json_t *reason = json_object_get(inquiry->report, "reason");
    json_object_set_new(reason, "message",
                        json_sprintf("%s; targets that have it: %s",
                                     json_get_string(reason, "message"),
                                     inquiry->targets ? inquiry->targets : "none"));
}

json_t *inquiry_step(struct inquiry *inquiry, const struct ending *last,
                     const struct layout *layout, const char *folder)
{
    size_t count = 0;
    const struct arch *next = arch_table(&count) + inquiry->asked;
    if (last && last->kind != ENDING_ANSWERED && last->error.kind != KILN_UNKNOWN_ARCH)
        return NULL;
    if (last && json_get_boolean(last->answer, "compiled"))
        add_target(inquiry, next - 1);
    if (inquiry->asked++ < count && next->vendor == VENDOR_AMD)
        return write_order(inquiry->source, next, layout, folder);
    conclude(inquiry);
    return NULL;
}

void inquiry_clear(struct inquiry *inquiry)
{
    json_decref(inquiry->report);
    free(inquiry->source);
    free(inquiry->targets);
}
