#include "client/launch/run/stage.h"

#include "client/base/base.h"
#include "client/launch/plan/tensor.h"

/* As floats these bytes are NaN, so a kernel that reads its workspace before writing it shows. */
enum { WORKSPACE_BYTE = 0xff };

bool stage_copies(const struct stage *stage, const struct kiln_tensor *tensor)
{
    return tensor->device.type == KILN_DL_CPU &&
           stage->module->device->site.device.type != KILN_DL_CPU;
}

/* Adds a tensor like `model` in new memory, which holds `contents` or else `byte` throughout. */
static bool add_owned(struct stage *stage, const char *name, struct kiln_tensor model,
                      const void *contents, unsigned char byte, struct kiln_error *error)
{
    const struct device *device = stage->module->device;
    const struct driver_api *api = device->driver->api;
    struct kiln_tensor *tensor = &stage->owned[stage->count];
    size_t size = tensor_span_bytes(&model);
    intptr_t previous = 0;
    if (!device_enter(device, &previous, error))
        return false;
    void *data = NULL;
    int code = size ? api->allocate(&data, size) : DRIVER_SUCCESS;
    *tensor = model;
    tensor->data = code == DRIVER_SUCCESS ? data : NULL;
    tensor->byte_offset = 0;
    tensor->device = device->site.device;
    stage->args[stage->count++] = (struct kiln_arg)KILN_TENSOR(name, tensor);
    if (tensor->data)
        code = contents ? api->upload(data, contents, size) : api->fill(data, byte, size);
    device_leave(device, previous);
    char doing[128];
    snprintf(doing, sizeof doing, "placing the %zu bytes of '%s'", size, name);
    return device_check(device, code, doing, error);
}

bool stage_add_filled(struct stage *stage, const struct kiln_layout *layout, unsigned char byte,
                      struct kiln_error *error)
{
    struct kiln_tensor model = {
        .ndim = layout->ndim, .dtype = layout->dtype, .shape = layout->shape};
    return add_owned(stage, layout->name, model, NULL, byte, error);
}

static bool add_argument(struct stage *stage, const struct kiln_arg *arg, struct kiln_error *error)
{
    const struct kiln_tensor *tensor = arg->as.tensor;
    if (arg->kind == KILN_ARG_TENSOR && (!tensor || text_equals(arg->name, "workspace")))
        return true;
    if (arg->kind == KILN_ARG_TENSOR && stage_copies(stage, tensor))
        return add_owned(stage, arg->name, *tensor, (void *)tensor_address(tensor), 0, error);
    stage->args[stage->count++] = *arg;
    return true;
}

/* A copy is aligned as its original may not be, which can change the workspace that is needed. */
bool stage_arguments(struct stage *stage, const struct kiln_arg *args, size_t count,
                     struct kiln_error *error)
{
    struct kiln_layout *layouts = stage->layouts;
    size_t *layout_count = &stage->layout_count;
    if (!module_layouts(stage->module, args, count, &stage->call, layouts, layout_count, error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!add_argument(stage, &args[i], error))
            return false;
    if (!module_layouts(stage->module, stage->args, stage->count, &stage->call, layouts,
                        layout_count, error))
        return false;
    if (*layout_count == 0 || !text_equals(layouts[*layout_count - 1].name, "workspace"))
        return true;
    return stage_add_filled(stage, &layouts[--*layout_count], WORKSPACE_BYTE, error);
}

bool stage_run(const struct stage *stage, struct kiln_error *error)
{
    return module_launch(stage->module, stage->args, stage->count, NULL, error) &&
           device_synchronize(stage->module->device, NULL, error);
}

bool stage_download(const struct stage *stage, const char *name, void *host,
                    struct kiln_error *error)
{
    const struct device *device = stage->module->device;
    intptr_t previous = 0;
    if (!device_enter(device, &previous, error))
        return false;
    int code = DRIVER_SUCCESS;
    for (size_t i = 0; i < stage->count; i++) {
        const struct kiln_tensor *tensor = &stage->owned[i];
        if (tensor->data && text_equals(stage->args[i].name, name))
            code = device->driver->api->download(host, tensor->data, tensor_span_bytes(tensor));
    }
    device_leave(device, previous);
    return device_check(device, code, "copying an output to the host", error);
}

void stage_clear(struct stage *stage)
{
    const struct device *device = stage->module->device;
    intptr_t previous = 0;
    if (!device_enter(device, &previous, NULL))
        return;
    for (size_t i = 0; i < stage->count; i++)
        if (stage->owned[i].data)
            device->driver->api->release(stage->owned[i].data);
    device_leave(device, previous);
}
