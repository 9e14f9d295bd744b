#include "tools/kiln/run/run_options.h"

#include "templates/family/family.h"
#include "tools/kiln/cli/command.h"

/* Adds a word such as "x=x.npy" to a map. `form` shows the user what such a word looks like. */
static void add_pair(struct string_map *pairs, const char *word, const char *form)
{
    size_t length = strcspn(word, "=");
    AUTO_FREE char *name = must_copy_bytes(word, length);
    if (!text_is_identifier(name) || !word[length] || !word[length + 1])
        command_refuse("expected %s, not '%s'", form, word);
    if (map_find(pairs, name))
        command_refuse("'%s' is given twice", name);
    map_set(pairs, name, word + length + 1);
}

/* Only the manifest knows which of the words name=value are parameters and which are scalars. */
static void take_values(struct run_options *options, char **words)
{
    struct kiln_error error;
    AUTO_FAMILY *family = family_open(&command_hello()->template_path, options->family, &error);
    command_require(family, &error);
    for (; *words; words++) {
        AUTO_FREE char *name = must_copy_bytes(*words, strcspn(*words, "="));
        bool is_scalar = family_has_scalar(family, name);
        add_pair(is_scalar ? &options->scalars : &options->params, *words, "name=value");
    }
}

struct run_options *run_options_parse(int argc, char **argv)
{
    static struct run_options options;
    AUTO_STRINGS inputs = {0};
    AUTO_STRINGS outputs = {0};
    const struct flag flags[] = {
        {"device", .value = &options.device},
        {"variant", .value = &options.variant},
        {"in", .values = &inputs},
        {"out", .values = &outputs},
        {"exact", .is_given = &options.exact},
        {"verify", .is_given = &options.verify},
        {0},
    };
    char **words = command_parse(argc, argv, flags);
    STRINGS_FOR_EACH (word, &inputs)
        add_pair(&options.inputs, word, "--in NAME=FILE");
    STRINGS_FOR_EACH (word, &outputs)
        add_pair(&options.outputs, word, "--out NAME=FILE");
    if (!options.device)
        command_refuse("say where to run: --device cpu, hip:N or cuda:N");
    /* The runtime is loaded before the client is opened, so that the compiler beside it is used. A
     * device that fails here is reported when it is used. */
    char target[TARGET_ID_SIZE];
    kiln_device_target(options.device, target, sizeof target, NULL);
    options.family = words[0];
    if (options.family)
        take_values(&options, words + 1);
    return &options;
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
                                     const char *variant)
{
    json_auto_t *spec =
        json_pack("{s:s, s:O, s:b, s:o*}", "template", options->family, "params", params, "exact",
                  options->exact, "variant", text_to_json(variant));
    AUTO_FREE char *text = json_dumps(spec, 0);
    if (!text)
        command_refuse("a parameter's value is not UTF-8 text");
    struct kiln_error error;
    struct kiln_kernel *kernel =
        kiln_kernel_open(command_client(), options->device, text, 0, &error);
    command_require(kernel, &error);
    command_warn_of_notice(kiln_result_field(kiln_kernel_result(kernel), "notice"));
    return kernel;
}

/* ---- The arguments of the call ---- */

struct kiln_parameter arguments_find(const struct kiln_kernel *kernel, enum kiln_role role,
                                     const char *name)
{
    const char *known[PLAN_MAX_TENSORS + 1] = {0};
    size_t count = 0;
    struct kiln_parameter parameter;
    for (size_t i = 0; kiln_kernel_parameter(kernel, i, &parameter); i++) {
        if (parameter.role != role)
            continue;
        if (text_equals(parameter.name, name))
            return parameter;
        known[count++] = parameter.name;
    }
    struct kiln_error error;
    fields_unknown(role == KILN_ROLE_INPUT ? "input" : "output", name, known, &error);
    exit(command_fail(&error));
}

static struct kiln_arg parse_scalar(const char *name, const char *text)
{
    int64_t integer = 0;
    if (text_to_integer(text, &integer))
        return (struct kiln_arg)KILN_INTEGER(name, integer);
    char *end = NULL;
    double real = strtod(text, &end);
    if (*end)
        command_refuse("'%s' is '%s'; expected a number", name, text);
    return (struct kiln_arg)KILN_REAL(name, real);
}

struct arguments arguments_read(const struct run_options *options, const struct kiln_kernel *kernel)
{
    struct arguments arguments = {0};
    MAP_FOR_EACH (scalar, &options->scalars)
        arguments.items[arguments.count++] = parse_scalar(scalar->key, scalar->value);
    MAP_FOR_EACH (file, &options->inputs) {
        struct kiln_error error;
        bool is_bf16 =
            arguments_find(kernel, KILN_ROLE_INPUT, file->key).dtype.code == KILN_DL_BFLOAT;
        struct kiln_tensor *tensor =
            is_bf16 ? npy_read_bf16(file->value, &error) : npy_read(file->value, &error);
        command_require(tensor || error_prefix(&error, "'%s'", file->key), &error);
        arguments.items[arguments.count++] = (struct kiln_arg)KILN_TENSOR(file->key, tensor);
    }
    return arguments;
}

void arguments_clear(struct arguments *arguments)
{
    for (size_t i = 0; i < arguments->count; i++)
        if (arguments->items[i].kind == KILN_ARG_TENSOR)
            free((void *)arguments->items[i].as.tensor);
}
