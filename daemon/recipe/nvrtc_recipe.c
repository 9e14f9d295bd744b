/* What NVRTC is given: its options and its search path. */
#include "client/base/fields.h"
#include "client/base/memory.h"
#include "client/base/text.h"
#include "daemon/recipe/nvrtc.h"
#include "daemon/recipe/workshop.h"
#include "daemon/recipe/wrapper.h"
#include "daemon/worker/order.h"
#include "templates/options.h"

#include <string.h>

/* CUDA is the compiler's own language, so there is nothing to guess. */
void nvrtc_survey(struct survey *survey, const struct unit *unit, const char *text,
                  struct findings *findings)
{
    (void)unit, (void)text, (void)findings;
    *survey = (struct survey){.mode = MODE_LEAN, .dialect = DIALECT_CUDA};
}

/* Every sm_90 device runs sm_90a, which adds wgmma, and none reports itself as that. */
static const char *compiled_arch(const struct target *target)
{
    return text_equals(target->id, "sm_90") ? "sm_90a" : target->id;
}

/* NVRTC refuses an option that is given twice, where other compilers take the last. */
static void set_option(json_t *options, const char *option)
{
    const char *name = option + strspn(option, "-");
    AUTO_FREE char *key = must_copy_bytes(name, strcspn(name, "="));
    json_object_set_new(options, key, json_string(option));
}

static json_t *list_options(const struct unit *unit)
{
    json_auto_t *by_name = json_object();
    set_option(by_name, "-std=c++17");
    for (size_t i = 0; i < json_array_size(unit->options); i++) {
        const char *option = json_string_value(json_array_get(unit->options, i));
        if (!text_starts_with(option, OPTIONS_PRE_INCLUDE))
            set_option(by_name, option);
    }
    json_t *options = json_pack("[s+]", "--gpu-architecture=", compiled_arch(&unit->target));
    const char *name = NULL;
    json_t *option = NULL;
    json_object_foreach (by_name, name, option)
        json_array_append(options, option);
    return options;
}

static void add_search_path(json_t *options, const struct unit *unit, const struct layout *layout)
{
    json_array_append_new(options, json_string("-I" VIEW_PREFIX "mem"));
    for (size_t i = 0; i < json_array_size(unit->include_dirs); i++)
        json_array_append_new(options, json_sprintf("-I" VIEW_PREFIX "I%zu", i));
    const char *root = NULL;
    json_t *folder = NULL;
    json_object_foreach (layout->roots, root, folder)
        json_array_append_new(options, json_sprintf("-I" VIEW_PREFIX "%s", root));
    /* The shims beside kiln/ imitate CUDA for AMD, so that folder is a root of its own. */
    json_array_append_new(options, json_string("-I" VIEW_PREFIX "kiln/nvrtc"));
    json_array_append_new(options, json_string("-I" VIEW_PREFIX));
}

json_t *nvrtc_order(const struct unit *unit, const struct survey *survey, const json_t *user_roots,
                    const struct layout *layout, const char *folder)
{
    (void)survey;
    AUTO_FREE char *wrapper = wrapper_write_headless(unit);
    json_t *options = list_options(unit);
    add_search_path(options, unit, layout);
    json_t *roots = json_copy((json_t *)user_roots);
    json_object_update(roots, layout->roots);
    json_t *sealed = workshop_roots(folder);
    json_object_set_new(sealed, "kiln", json_sprintf("%s/kiln", json_get_string(sealed, "shims")));
    return json_pack("{s:s, s:s, s:s, s:s, s:o, s:O, s:o, s:o}", "op", "compile", "arch",
                     compiled_arch(&unit->target), "name", "kiln.cu", "source", wrapper, "options",
                     options, "names", unit->names, "roots", roots, "sealed", sealed);
}
