/* Calling a family through its handle. */
#include "client/base/base.h"
#include "client/connection/client.h"
#include "client/launch/plan/tensor.h"
#include "client/launch/run/kernel.h"
#include "client/launch/run/stage.h"

char *kiln_template_json(struct kiln_client *client, const char *name, struct kiln_error *error)
{
    json_auto_t *command =
        json_pack("{s:s, s:o}", "command", "template", "name", text_to_json(name ? name : ""));
    json_auto_t *answer = client_command(client, command, error);
    char *text = answer ? json_dumps(json_object_get(answer, "template"), JSON_COMPACT) : NULL;
    if (answer && !text)
        error_no_memory(error);
    return text;
}

static struct kiln_parameter describe_scalar(const struct plan *plan, size_t index)
{
    static const enum dtype_code codes[] = {
        [VALUE_I64] = DTYPE_I64, [VALUE_I32] = DTYPE_I32, [VALUE_REAL] = DTYPE_F32};
    const struct plan_binding *scalar = &plan->scalars.items[index];
    return (struct kiln_parameter){scalar->name, KILN_ROLE_SCALAR, scalar->expr != NULL,
                                   dtypes[codes[plan->scope.symbols[scalar->slot].type]].dlpack};
}

bool kiln_kernel_parameter(const struct kiln_kernel *kernel, size_t index,
                           struct kiln_parameter *parameter)
{
    const struct plan *plan = kernel_module(kernel)->plan;
    for (size_t i = 0; plan && i < plan->tensor_count; i++) {
        const struct plan_tensor *tensor = &plan->tensors[i];
        const struct dtype *dtype = NULL;
        if (call_tensor_dtype(tensor, plan->constants, &dtype, NULL) && dtype && index-- == 0) {
            enum kiln_role role = tensor->output ? KILN_ROLE_OUTPUT : KILN_ROLE_INPUT;
            *parameter =
                (struct kiln_parameter){tensor->name, role, tensor->optional, dtype->dlpack};
            return true;
        }
    }
    if (!plan || index >= plan->scalars.count)
        return false;
    *parameter = describe_scalar(plan, index);
    return true;
}

bool kiln_kernel_layouts(const struct kiln_kernel *kernel, const struct kiln_arg *args,
                         size_t count, struct kiln_layout layouts[KILN_MAX_LAYOUTS],
                         size_t *layout_count, struct kiln_error *error)
{
    struct call call;
    return module_layouts(kernel_module(kernel), args, count, &call, layouts, layout_count, error);
}

bool kiln_launch(const struct kiln_kernel *kernel, const struct kiln_arg *args, size_t count,
                 void *stream, struct kiln_error *error)
{
    return module_launch(kernel_module(kernel), args, count, stream, error);
}

bool kiln_kernel_synchronize(const struct kiln_kernel *kernel, void *stream,
                             struct kiln_error *error)
{
    return device_synchronize(&kernel->device, stream, error);
}

static bool copy_outputs_back(const struct stage *stage, const struct kiln_arg *args, size_t count,
                              struct kiln_error *error)
{
    const struct plan *plan = stage->module->plan;
    for (size_t i = 0; i < count; i++) {
        int index = plan_find_tensor(plan, args[i].name);
        const struct kiln_tensor *host = args[i].as.tensor;
        if (index >= 0 && plan->tensors[index].output && host && stage_copies(stage, host) &&
            !stage_download(stage, args[i].name, (void *)tensor_address(host), error))
            return false;
    }
    return true;
}

bool kiln_launch_from_host(const struct kiln_kernel *kernel, const struct kiln_arg *args,
                           size_t count, struct kiln_error *error)
{
    struct stage stage = {.module = kernel_module(kernel)};
    bool ok = stage_arguments(&stage, args, count, error) && stage_run(&stage, error) &&
              copy_outputs_back(&stage, args, count, error);
    stage_clear(&stage);
    return ok;
}
