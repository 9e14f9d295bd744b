#include "cache/entry/build_step.h"

#include "client/protocol/cc_spec.h"

bool build_step_is_pass(const json_t *inputs)
{
    const json_t *second_word = json_array_get(json_object_get(inputs, "options"), 1);
    return json_object_get(inputs, "cc") && cc_runs_frontend(json_string_value(second_word));
}

bool build_step_is_triton(const json_t *inputs)
{
    return json_object_get(inputs, "triton") != NULL;
}

/* ---- A pass's command ---- */

const char *pass_source_path(const json_t *inputs)
{
    const json_t *words = json_object_get(inputs, "options");
    const char *path = json_string_value(json_array_get(words, json_array_size(words) - 1));
    return path ? path : "";
}

bool pass_has_shims(const json_t *inputs)
{
    enum { STORED_PRELUDE_SHIMS = 0 }; /* This is PRELUDE_SHIMS, of templates/unit/unit.h. */
    return json_get_integer(inputs, "prelude") == STORED_PRELUDE_SHIMS;
}

struct strings pass_list_options(const json_t *inputs)
{
    enum { WORDS_BEFORE = 2, WORDS_AFTER = 3 };
    AUTO_STRINGS words = {0};
    codec_read(&strings_codec, json_object_get(inputs, "options"), &words, NULL);
    struct strings options = {0};
    for (size_t i = WORDS_BEFORE; i + WORDS_AFTER < words.count; i++) {
        const char *word = words.items[i];
        const char *next = words.items[i + 1];
        if (next[0] != '-' || text_matches(word, "-@(mllvm|target-feature)"))
            strings_addf(&options, "%s %s", word, words.items[++i]);
        else
            strings_add(&options, word);
    }
    return options;
}

/* ---- What the user chose ---- */

/* Most of a pass's options come from the driver, and change with its release. These come only from
 * a user. The names that hipcc and the driver define or include start with an underscore. */
static json_t *list_choices_of_pass(const json_t *inputs)
{
    AUTO_STRINGS options = pass_list_options(inputs);
    json_t *choices = json_array();
    const char *level = NULL;
    STRINGS_FOR_EACH (option, &options) {
        const char *header = text_after(option, "-include ");
        if (text_starts_with(option, "-O"))
            level = option;
        else if (text_matches(option, "-@([DU] [!_]*|ffast-math)"))
            json_array_append_new(choices, json_string(option));
        else if (header && path_name(header)[0] != '_')
            json_array_append_new(choices, json_sprintf("-include %s", path_name(header)));
    }
    if (level)
        json_array_append_new(choices, json_string(level));
    return choices;
}

/* Each release of Triton has other options. These are the ones that an autotuner varies. */
static json_t *list_choices_of_triton(const json_t *fields)
{
    static const char *const tuned[] = {
        "num_warps",    "num_stages",           "num_ctas", "maxnreg",
        "waves_per_eu", "matrix_instr_nonkdim", "kpack",
    };
    json_t *choices = json_object();
    for (size_t i = 0; i < COUNT_OF(tuned); i++)
        json_object_set(choices, tuned[i],
                        json_object_get(json_object_get(fields, "options"), tuned[i]));
    return choices;
}

json_t *build_step_users_part(const json_t *inputs)
{
    json_t *name = json_object_get(inputs, "name");
    const json_t *triton = json_object_get(inputs, "triton");
    if (build_step_is_pass(inputs))
        return json_pack("{s:O?, s:O?, s:o}", "name", name, "source",
                         json_object_get(inputs, "source"), "cc", list_choices_of_pass(inputs));
    if (triton)
        return json_pack("{s:O?, s:O?, s:o}", "name", name, "source", json_object_get(triton, "ir"),
                         "triton", list_choices_of_triton(triton));
    return NULL;
}

/* Engines give every module's source one name, and most of them name its folder after the module.
 */
char *build_step_settings(const struct entry *entry)
{
    AUTO_FREE char *macros = entry_settings(entry);
    const char *digest = json_get_string(entry->inputs, "source");
    if (!build_step_is_pass(entry->inputs) || !digest)
        return must_copy(macros);
    const char *path = pass_source_path(entry->inputs);
    AUTO_FREE char *parent = strchr(path, '/') ? must(path_parent(path)) : must_copy("");
    const char *folder = path_name(parent);
    struct buffer text = {0};
    buffer_printf(&text, "(");
    if (!text_consists_of(folder, "."))
        buffer_printf(&text, "in %s, ", folder);
    buffer_printf(&text, "source %.8s%s)%s%s", digest,
                  pass_has_shims(entry->inputs) ? ", with shims" : "", *macros ? " " : "", macros);
    return buffer_finish(&text);
}
