/* `kiln run` makes one call of a family, with its tensors in .npy files. */
#include "client/connection/client.h"
#include "client/launch/plan/tensor.h"
#include "tools/kiln/cli/command.h"
#include "tools/kiln/run/run_options.h"

static bool check_outputs(const struct run_options *options, const struct kiln_kernel *kernel,
                          struct kiln_error *error)
{
    AUTO_STRINGS paths = {0};
    MAP_FOR_EACH (file, &options->outputs) {
        struct kiln_parameter output;
        if (!arguments_find(kernel, KILN_ROLE_OUTPUT, file->key, &output, error))
            return false;
        if (strings_contain(&paths, file->value))
            return error_set(error, KILN_BAD_SPEC, "two outputs would go to %s", file->value);
        strings_add(&paths, file->value);
    }
    return paths.count > 0 ||
           error_set(error, KILN_BAD_SPEC, "say where a result goes: --out NAME=FILE");
}

static bool add_outputs(struct arguments *arguments, const struct kiln_kernel *kernel,
                        struct kiln_error *error)
{
    struct kiln_layout layouts[KILN_MAX_LAYOUTS];
    size_t count = 0;
    if (!kiln_kernel_layouts(kernel, arguments->items, arguments->count, layouts, &count, error))
        return false;
    for (const struct kiln_layout *layout = layouts; layout < layouts + count; layout++)
        if (!text_equals(layout->name, "workspace"))
            arguments->items[arguments->count++] = (struct kiln_arg)KILN_TENSOR(
                layout->name, npy_new(layout->dtype, layout->shape, layout->ndim));
    return true;
}

static json_t *describe_output(const char *path, const struct kiln_tensor *tensor)
{
    json_t *shape = json_array();
    for (int axis = 0; axis < tensor->ndim; axis++)
        json_array_append_new(shape, json_integer(tensor->shape[axis]));
    return json_pack("{s:o, s:s, s:o}", "file", text_to_json(path), "dtype",
                     tensor_dtype_text(tensor->dtype).text, "shape", shape);
}

/* Writes the files that --out names, and then reports the result. */
static bool finish(const struct run_options *options, const struct arguments *arguments,
                   struct kiln_result *result, struct kiln_error *error)
{
    json_auto_t *outputs = json_object();
    for (size_t i = 0; i < arguments->count; i++) {
        const struct kiln_arg *arg = &arguments->items[i];
        const char *path = map_get(&options->outputs, arg->name);
        if (!path)
            continue;
        if (!npy_write(path, arg->as.tensor, error))
            return false;
        json_object_set_new(outputs, arg->name, describe_output(path, arg->as.tensor));
    }
    struct kiln_error reason;
    if (kiln_result_reason(result, &reason))
        command_report("warning: fell back", &reason);
    if (command_wants_json()) {
        json_auto_t *json = json_copy(result_fields(result));
        json_object_del(json, "plan");
        json_object_set(json, "outputs", outputs);
        command_print_json(json);
    }
    return true;
}

static bool call(const struct run_options *options, struct kiln_error *error)
{
    if (!options->family)
        return error_set(error, KILN_BAD_SPEC, "name a template; `kiln templates` lists them");
    json_auto_t *params = run_options_params(options);
    struct kiln_kernel *kernel = run_options_open(options, params, options->variant, error);
    struct arguments arguments = {0};
    bool ok = kernel && check_outputs(options, kernel, error) &&
              arguments_read(&arguments, options, kernel, error) &&
              add_outputs(&arguments, kernel, error) &&
              (!options->verify ||
               kiln_kernel_verify(kernel, arguments.items, arguments.count, NULL, error)) &&
              kiln_launch_from_host(kernel, arguments.items, arguments.count, error) &&
              finish(options, &arguments, kiln_kernel_result(kernel), error);
    arguments_clear(&arguments);
    kiln_kernel_close(kernel);
    return ok;
}

static int run(int argc, char **argv)
{
    struct run_options options = {0};
    struct kiln_error error;
    bool ok = run_options_parse(&options, argc, argv, &error) && call(&options, &error);
    run_options_clear(&options);
    return ok ? 0 : command_fail(&error);
}

const struct command command_run_kernel = {
    .name = "run",
    .summary = "Run a family on .npy files",
    .help = "Usage: kiln run TEMPLATE [name=value...] --device cpu|hip:N|cuda:N\n"
            "                --in NAME=FILE... --out NAME=FILE... [OPTION...]\n"
            "\n"
            "Runs one call. Each name=value is a parameter or a scalar: see `kiln templates\n"
            "TEMPLATE`. NumPy has no bf16, so such an array is a float32 file of bf16 values.\n"
            "\n"
            "Options:\n"
            "  --variant NAME  start the ladder at this variant\n"
            "  --exact         take only a variant that gives the reference's bits\n"
            "  --verify        first compare the variant with the reference, on these inputs\n"
            "  --json          print the result\n"
            "\n"
            "Example:\n"
            "  kiln run group_norm dtype=f32 groups=32 --device cpu --in x=x.npy --out y=y.npy\n",
    .run = run,
};
