/* `kiln run` makes one call of a family, with its tensors in .npy files. */
#include "client/connection/client.h"
#include "client/launch/plan/tensor.h"
#include "tools/kiln/cli/command.h"
#include "tools/kiln/run/run_options.h"

static struct kiln_error error;

static void check_outputs(const struct run_options *options, const struct kiln_kernel *kernel)
{
    AUTO_STRINGS paths = {0};
    MAP_FOR_EACH (file, &options->outputs) {
        arguments_find(kernel, KILN_ROLE_OUTPUT, file->key);
        if (strings_contain(&paths, file->value))
            command_refuse("two outputs would go to %s", file->value);
        strings_add(&paths, file->value);
    }
    if (paths.count == 0)
        command_refuse("say where a result goes: --out NAME=FILE");
}

static void add_outputs(struct arguments *arguments, const struct kiln_kernel *kernel)
{
    struct kiln_layout layouts[KILN_MAX_LAYOUTS];
    size_t count = 0;
    command_require(
        kiln_kernel_layouts(kernel, arguments->items, arguments->count, layouts, &count, &error),
        &error);
    for (const struct kiln_layout *layout = layouts; layout < layouts + count; layout++)
        if (!text_equals(layout->name, "workspace"))
            arguments->items[arguments->count++] = (struct kiln_arg)KILN_TENSOR(
                layout->name, npy_new(layout->dtype, layout->shape, layout->ndim));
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
static void finish(const struct run_options *options, const struct arguments *arguments,
                   struct kiln_result *result)
{
    json_auto_t *outputs = json_object();
    for (size_t i = 0; i < arguments->count; i++) {
        const struct kiln_arg *arg = &arguments->items[i];
        const char *path = map_get(&options->outputs, arg->name);
        if (!path)
            continue;
        command_require(npy_write(path, arg->as.tensor, &error), &error);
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
}

static int run(int argc, char **argv)
{
    const struct run_options *options = run_options_parse(argc, argv);
    if (!options->family)
        command_refuse("name a template; `kiln templates` lists them");
    json_auto_t *params = run_options_params(options);
    struct kiln_kernel *kernel = run_options_open(options, params, options->variant);
    check_outputs(options, kernel);
    struct arguments args = arguments_read(options, kernel);
    add_outputs(&args, kernel);

    if (options->verify)
        command_require(kiln_kernel_verify(kernel, args.items, args.count, NULL, &error), &error);
    command_require(kiln_launch_from_host(kernel, args.items, args.count, &error), &error);
    finish(options, &args, kiln_kernel_result(kernel));
    arguments_clear(&args);
    kiln_kernel_close(kernel);
    return 0;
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
