#include "tools/kiln/run/operands.h"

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

static bool take_option(struct operands *operands, int letter, struct kiln_error *error)
{
    if (letter == 'i')
        return add_pair(&operands->inputs, optarg, "--in NAME=FILE", error);
    if (letter == 'o')
        return add_pair(&operands->outputs, optarg, "--out NAME=FILE", error);
    if (letter == 'd')
        operands->device = optarg;
    if (letter == 'v')
        operands->variant = optarg;
    operands->exact |= letter == 'e';
    operands->verify |= letter == 'V';
    return true;
}

/* Only the manifest knows which of the words name=value are parameters and which are scalars. */
static bool take_values(struct operands *operands, char **words, struct kiln_error *error)
{
    AUTO_FAMILY *family = family_open(&command_hello()->template_path, operands->family, error);
    for (; family && *words; words++) {
        AUTO_FREE char *name = must_copy_bytes(*words, strcspn(*words, "="));
        struct string_map *values =
            family_has_scalar(family, name) ? &operands->scalars : &operands->params;
        if (!add_pair(values, *words, "name=value", error))
            return false;
    }
    return family != NULL;
}

bool operands_parse(struct operands *operands, int argc, char **argv, struct kiln_error *error)
{
    static const struct option options[] = {
        {"device", required_argument, NULL, 'd'}, {"in", required_argument, NULL, 'i'},
        {"out", required_argument, NULL, 'o'},    {"variant", required_argument, NULL, 'v'},
        {"exact", no_argument, NULL, 'e'},        {"verify", no_argument, NULL, 'V'},
        {"json", no_argument, NULL, 'j'},         {0},
    };
    for (int letter; (letter = command_next_option(argc, argv, "", options)) != -1;)
        if (!take_option(operands, letter, error))
            return false;
    if (!operands->device)
        return error_set(error, KILN_BAD_SPEC, "say where to run: --device cpu, hip:N or cuda:N");
    operands->family = argv[optind];
    return !operands->family || take_values(operands, argv + optind + 1, error);
}

void operands_clear(struct operands *operands)
{
    map_clear(&operands->params);
    map_clear(&operands->scalars);
    map_clear(&operands->inputs);
    map_clear(&operands->outputs);
}

/* A value that is not UTF-8 is kept as it is here, so that operands_open() can refuse it. */
json_t *operands_params(const struct operands *operands)
{
    json_t *params = json_object();
    MAP_FOR_EACH (param, &operands->params)
        json_object_set_new(params, param->key, json_string_nocheck(param->value));
    return params;
}

struct kiln_kernel *operands_open(const struct operands *operands, const json_t *params,
                                  const char *variant, struct kiln_error *error)
{
    json_auto_t *spec =
        json_pack("{s:s, s:O, s:b, s:o*}", "template", operands->family, "params", params, "exact",
                  operands->exact, "variant", text_to_json(variant));
    AUTO_FREE char *text = json_dumps(spec, 0);
    if (!text) {
        error_set(error, KILN_BAD_SPEC, "a parameter's value is not UTF-8 text");
        return NULL;
    }
    struct kiln_kernel *kernel =
        kiln_kernel_open(command_client(), operands->device, text, 0, error);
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

bool arguments_read(struct arguments *arguments, const struct operands *operands,
                    const struct kiln_kernel *kernel, struct kiln_error *error)
{
    MAP_FOR_EACH (scalar, &operands->scalars) {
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
    MAP_FOR_EACH (file, &operands->inputs) {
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
