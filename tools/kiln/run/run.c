/* kiln run: one call of a family, on .npy files. */
#include "client/base/base.h"
#include "client/launch/plan/tensor.h"
#include "client/protocol/result.h"
#include "tools/kiln/cli/command.h"
#include "tools/kiln/run/operands.h"

static bool check_outputs(const struct operands *operands, const struct kiln_kernel *kernel,
                          struct kiln_error *error)
{
    json_auto_t *paths = json_array();
    const char *name = NULL;
    json_t *path = NULL;
    json_object_foreach (operands->outputs, name, path) {
        struct kiln_parameter output;
        if (!arguments_find(kernel, KILN_ROLE_OUTPUT, name, &output, error))
            return false;
        if (json_array_has_string(paths, json_string_value(path)))
            return error_set(error, KILN_BAD_SPEC, "two outputs would go to %s",
                             json_string_value(path));
        json_array_append(paths, path);
    }
    return json_array_size(paths) > 0 ||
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
            arguments_add_array(arguments, layout->name,
                                array_new(layout->dtype, layout->shape, layout->ndim));
    return true;
}

static json_t *describe_output(const char *path, const struct array *array)
{
    json_t *shape = json_array();
    for (int axis = 0; axis < array->tensor.ndim; axis++)
        json_array_append_new(shape, json_integer(array->shape[axis]));
    return json_pack("{s:o, s:s, s:o}", "file", text_to_json(path), "dtype",
                     tensor_dtype_text(array->tensor.dtype).text, "shape", shape);
}

static bool write_outputs(const struct operands *operands, const struct arguments *arguments,
                          json_t *written, struct kiln_error *error)
{
    for (size_t i = 0; i < arguments->count; i++) {
        const char *name = arguments->items[i].name;
        const char *path = json_get_string(operands->outputs, name);
        if (!path)
            continue;
        if (!arguments_write(path, arguments->arrays[i], error))
            return false;
        json_object_set_new(written, name, describe_output(path, arguments->arrays[i]));
    }
    return true;
}

static void report(struct kiln_result *result, json_t *written)
{
    struct kiln_error reason;
    if (kiln_result_reason(result, &reason))
        command_report("warning: fell back", &reason);
    if (!command_wants_json())
        return;
    json_auto_t *json = json_copy(result_fields(result));
    json_object_del(json, "plan");
    json_object_set(json, "outputs", written);
    command_print_json(json);
}

static bool call(const struct operands *operands, struct kiln_kernel *kernel,
                 struct kiln_error *error)
{
    struct arguments arguments = {0};
    json_auto_t *written = json_object();
    bool ok = check_outputs(operands, kernel, error) &&
              arguments_read(&arguments, operands, kernel, error) &&
              add_outputs(&arguments, kernel, error) &&
              (!operands->verify ||
               kiln_kernel_verify(kernel, arguments.items, arguments.count, NULL, error)) &&
              kiln_launch_from_host(kernel, arguments.items, arguments.count, error) &&
              write_outputs(operands, &arguments, written, error);
    if (ok)
        report(kiln_kernel_result(kernel), written);
    arguments_clear(&arguments);
    return ok;
}

static bool open_and_call(const struct operands *operands, struct kiln_error *error)
{
    if (!operands->family)
        return error_set(error, KILN_BAD_SPEC, "name a template; `kiln templates` lists them");
    struct kiln_kernel *kernel =
        operands_open(operands, operands->family, operands->params, operands->variant, error);
    bool ok = kernel && call(operands, kernel, error);
    kiln_kernel_close(kernel);
    return ok;
}

static int run(int argc, char **argv)
{
    struct operands operands = {0};
    struct kiln_error error;
    bool ok = operands_parse(&operands, argc, argv, &error) && open_and_call(&operands, &error);
    operands_clear(&operands);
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
