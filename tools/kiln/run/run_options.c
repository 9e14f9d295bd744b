#include "tools/kiln/run/run_options.h"

#include "templates/family/family.h"
#include "tools/kiln/cli/command.h"

/* Adds a word such as "x=x.npy" to a map. `form` shows the user what such a word looks like. */
static bool add_pair(struct string_map *pairs, const char *word, const char *form,
                     struct kiln_error *error)
{
    const char *equals = strchr(word, '=');
    AUTO_FREE char *name = must_copy_bytes(word, equals ? (size_t)(equals - word) : 0);
    if (!equals || !text_is_identifier(name) || !equals[1])
        return error_set(error, KILN_BAD_SPEC, "expected %s, not '%s'", form, word);
    if (map_find(pairs, name))
        return error_set(error, KILN_BAD_SPEC, "'%s' is given twice", name);
    map_set(pairs, name, equals + 1);
    return true;
}

/* Only the manifest knows which of the words name=value are parameters and which are scalars. */
static bool take_values(struct run_options *options, char **words, struct kiln_error *error)
{
    AUTO_FAMILY *family = family_open(&command_hello()->template_path, options->family, error);
    for (; family && *words; words++) {
        AUTO_FREE char *name = must_copy_bytes(*words, strcspn(*words, "="));
        struct string_map *values =
            family_has_scalar(family, name) ? &options->scalars : &options->params;
        if (!add_pair(values, *words, "name=value", error))
            return false;
    }
    return family != NULL;
}

bool run_options_parse(struct run_options *options, int argc, char **argv, struct kiln_error *error)
{
    AUTO_STRINGS inputs = {0};
    AUTO_STRINGS outputs = {0};
    const struct flag flags[] = {
        {"device", .value = &options->device},
        {"variant", .value = &options->variant},
        {"in", .values = &inputs},
        {"out", .values = &outputs},
        {"exact", .is_given = &options->exact},
        {"verify", .is_given = &options->verify},
        {0},
    };
    char **words = command_parse(argc, argv, flags);
    STRINGS_FOR_EACH (word, &inputs)
        if (!add_pair(&options->inputs, word, "--in NAME=FILE", error))
            return false;
    STRINGS_FOR_EACH (word, &outputs)
        if (!add_pair(&options->outputs, word, "--out NAME=FILE", error))
            return false;
    if (!options->device)
        return error_set(error, KILN_BAD_SPEC, "say where to run: --device cpu, hip:N or cuda:N");
    options->family = words[0];
    return !options->family || take_values(options, words + 1, error);
}

void run_options_clear(struct run_options *options)
{
    map_clear(&options->params);
    map_clear(&options->scalars);
    map_clear(&options->inputs);
    map_clear(&options->outputs);
}

/* A value that is not UTF-8 is kept as it is here, so that run_options_open() can refuse it. */
json_t *run_options_params(const struct run_options *options)
{
    json_t *params = json_object();
    MAP_FOR_EACH (param, &options->params)
        json_object_set_new(params, param->key, json_string_nocheck(param->value));
    return params;
}

struct kiln_kernel *run_options_open(const struct run_options *options, const json_t *params,
                                     const char *variant, struct kiln_error *error)
{
    json_auto_t *spec =
        json_pack("{s:s, s:O, s:b, s:o*}", "template", options->family, "params", params, "exact",
                  options->exact, "variant", text_to_json(variant));
    AUTO_FREE char *text = json_dumps(spec, 0);
    if (!text) {
        error_set(error, KILN_BAD_SPEC, "a parameter's value is not UTF-8 text");
        return NULL;
    }
    struct kiln_kernel *kernel =
        kiln_kernel_open(command_client(), options->device, text, 0, error);
    if (kernel)
        command_warn_of_notice(kiln_result_field(kiln_kernel_result(kernel), "notice"));
    return kernel;
}

/* ---- The arguments of the call ---- */

bool arguments_find(const struct kiln_kernel *kernel, enum kiln_role role, const char *name,
                    struct kiln_parameter *parameter, struct kiln_error *error)
{
    const char *known[PLAN_MAX_TENSORS + 1] = {0};
    size_t count = 0;
    for (size_t i = 0; kiln_kernel_parameter(kernel, i, parameter); i++) {
        if (parameter->role != role)
            continue;
        if (text_equals(parameter->name, name))
            return true;
        known[count++] = parameter->name;
    }
    return fields_unknown(role == KILN_ROLE_INPUT ? "input" : "output", name, known, error);
}

bool arguments_read(struct arguments *arguments, const struct run_options *options,
                    const struct kiln_kernel *kernel, struct kiln_error *error)
{
    MAP_FOR_EACH (scalar, &options->scalars) {
        struct kiln_arg *arg = &arguments->items[arguments->count++];
        char *end = NULL;
        int64_t integer = 0;
        *arg = (struct kiln_arg)KILN_REAL(scalar->key, strtod(scalar->value, &end));
        if (text_to_integer(scalar->value, &integer))
            *arg = (struct kiln_arg)KILN_INTEGER(scalar->key, integer);
        if (*end)
            return error_set(error, KILN_BAD_SPEC, "'%s' is '%s'; expected a number", scalar->key,
                             scalar->value);
    }
    MAP_FOR_EACH (file, &options->inputs) {
        struct kiln_parameter input;
        if (!arguments_find(kernel, KILN_ROLE_INPUT, file->key, &input, error))
            return false;
        struct kiln_tensor *tensor = input.dtype.code == KILN_DL_BFLOAT
                                         ? npy_read_bf16(file->value, error)
                                         : npy_read(file->value, error);
        if (!tensor)
            return error_prefix(error, "'%s'", file->key);
        arguments->items[arguments->count++] = (struct kiln_arg)KILN_TENSOR(file->key, tensor);
    }
    return true;
}

void arguments_clear(struct arguments *arguments)
{
    for (size_t i = 0; i < arguments->count; i++)
        if (arguments->items[i].kind == KILN_ARG_TENSOR)
            free((void *)arguments->items[i].as.tensor);
}
