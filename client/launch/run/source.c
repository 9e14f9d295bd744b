/* Launches a kernel from the user's own source. Its metadata takes the place of a plan. */
#include "client/launch/run/module.h"
#include "client/launch/run/pack.h"

static const struct function *find_function(const struct module *module, const char *name,
                                            struct kiln_error *error)
{
    if (module->plan) {
        error_set(error, KILN_BAD_SPEC, "this kernel is from a template; use kiln_launch()");
        return NULL;
    }
    const json_t *index = name ? json_object_get(module->function_indices, name) : NULL;
    if (index)
        return &module->functions[json_integer_value(index)];
    error_set(error, KILN_BAD_SPEC, "there is no kernel '%s'; the object has", name ? name : "");
    for (size_t i = 0; error && i < module->function_count; i++)
        error_set(error, KILN_BAD_SPEC, "%s %s", error->message, module->functions[i].symbol);
    return NULL;
}

bool kiln_launch_source_as(const struct kiln_kernel *kernel, const char *name,
                           enum kiln_launch_mode mode, const struct kiln_geometry *geometry,
                           const struct kiln_arg *args, size_t count, void *stream,
                           struct kiln_error *error)
{
    if ((unsigned)mode > KILN_LAUNCH_ORDINARY)
        return error_set(error, KILN_BAD_SPEC, "unknown launch mode %d", (int)mode);
    const struct module *module = kernel_module(kernel);
    const struct function *found = find_function(module, name, error);
    if (!found)
        return false;
    struct function function = *found;
    if (mode != KILN_LAUNCH_AUTOMATIC)
        function.is_cooperative = mode == KILN_LAUNCH_COOPERATIVE;

    _Alignas(16) unsigned char packed[DEVICE_MAX_ARGS_BYTES];
    if (!pack_arguments(module->device, &function, args, count, packed, error))
        return error_prefix(error, "%s", name);
    if (!geometry->grid[0] || !geometry->grid[1] || !geometry->grid[2])
        return true;
    AUTO_DEVICE_GUARD guard = {0};
    return device_enter(module->device, &guard, error) &&
           device_launch(module->device, &function, name, geometry, packed, stream, error);
}

bool kiln_launch_source(const struct kiln_kernel *kernel, const char *name,
                        const struct kiln_geometry *geometry, const struct kiln_arg *args,
                        size_t count, void *stream, struct kiln_error *error)
{
    return kiln_launch_source_as(kernel, name, KILN_LAUNCH_AUTOMATIC, geometry, args, count, stream,
                                 error);
}
