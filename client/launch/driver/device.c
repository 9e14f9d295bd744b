#include "client/launch/driver/device.h"

#include "client/base/base.h"
#include "client/launch/plan/tensor.h"

#include <ctype.h>

bool device_check(const struct device *device, int code, const char *doing,
                  struct kiln_error *error)
{
    if (code == DRIVER_SUCCESS)
        return true;
    const char *meaning = device->driver->explain(code);
    error_set(error, code == DRIVER_OUT_OF_MEMORY ? KILN_OUT_OF_MEMORY : KILN_DEVICE_ERROR,
              "%s: %s: %s (%d)", tensor_device_text(device->site.device).text, doing,
              meaning ? meaning : "unknown error", code);
    if (error)
        error->driver_code = code;
    return false;
}

static bool parse_name(struct device *device, const char *name, struct kiln_error *error)
{
    static const struct driver *const gpu_drivers[] = {&driver_hip, &driver_cuda};
    int64_t number = 0;
    *device = (struct device){.driver = text_equals(name, "cpu") ? &driver_cpu : NULL};
    for (size_t i = 0; name && i < COUNT_OF(gpu_drivers); i++) {
        const char *rest = text_after(name, gpu_drivers[i]->name);
        if (rest && rest[0] == ':' && isdigit((unsigned char)rest[1]) &&
            text_to_integer(rest + 1, &number) && number <= INT32_MAX)
            device->driver = gpu_drivers[i];
    }
    if (!device->driver) {
        error_set(error, KILN_BAD_SPEC, "'%s' is no device; write cpu, hip:N or cuda:N",
                  name ? name : "");
        return false;
    }
    device->site.device = (struct kiln_dl_device){device->driver->dlpack_type, (int32_t)number};
    return true;
}

/* This alone takes none of the device's memory. */
static bool device_inspect(struct device *device, const char *name, struct kiln_error *error)
{
    int count = 0;
    if (!parse_name(device, name, error) || !driver_load(device->driver, error) ||
        !device_check(device, device->driver->api->count_devices(&count), "counting devices",
                      error))
        return false;
    if (device->site.device.id >= count)
        return error_set(error, KILN_DEVICE_ERROR,
                         "there is no %s: the runtime sees %d device%s, numbered from 0", name,
                         count, count == 1 ? "" : "s");
    return device_check(device, device->driver->inspect(device), "reading its properties", error);
}

bool device_open(struct device *device, const char *name, struct kiln_error *error)
{
    return device_inspect(device, name, error) &&
           (!device->driver->attach ||
            device_check(device, device->driver->attach(device, &device->current),
                         "making its context", error));
}

bool device_enter(const struct device *device, intptr_t *previous, struct kiln_error *error)
{
    const struct driver *driver = device->driver;
    *previous = device->current;
    int code = driver->get_current ? driver->get_current(previous) : DRIVER_SUCCESS;
    if (code == DRIVER_SUCCESS && *previous != device->current)
        code = driver->set_current(device->current);
    return device_check(device, code, "making it current", error);
}

void device_leave(const struct device *device, intptr_t previous)
{
    if (previous != device->current)
        device->driver->set_current(previous);
}

static int launch_ordinarily(const struct device *device, const struct function *function,
                             const struct kiln_geometry *geometry, void *args, void *stream)
{
    const uint32_t *grid = geometry->grid;
    const uint32_t *block = geometry->block;
    size_t args_bytes = function->args_bytes;
    void *extra[] = {DRIVER_ARGS_POINTER, args, DRIVER_ARGS_SIZE, &args_bytes,
                     device->driver->end_of_extra};
    return device->driver->api->launch(function->handle, grid[0], grid[1], grid[2], block[0],
                                       block[1], block[2], geometry->lds_bytes, stream, NULL,
                                       args_bytes ? extra : NULL);
}

/* Neither vendor takes packed arguments for such a launch, only a pointer to each. That list is
 * large, so it stays off the stack of other launches. */
__attribute__((noinline)) static int launch_cooperatively(const struct device *device,
                                                          const struct function *function,
                                                          const struct kiln_geometry *geometry,
                                                          void *args, void *stream)
{
    const uint32_t *grid = geometry->grid;
    const uint32_t *block = geometry->block;
    void *params[DEVICE_MAX_ARGS_BYTES]; /* Each argument takes a byte or more. */
    for (size_t i = 0; i < function->param_count; i++)
        params[i] = (char *)args + function->params[i].offset;
    return device->driver->api->launch_cooperatively(function->handle, grid[0], grid[1], grid[2],
                                                     block[0], block[1], block[2],
                                                     geometry->lds_bytes, stream, params);
}

static void explain_too_large(const struct device *device, const struct function *function,
                              const struct kiln_geometry *geometry, struct kiln_error *error)
{
    const struct driver_api *api = device->driver->api;
    int threads = (int)(geometry->block[0] * geometry->block[1] * geometry->block[2]);
    int per_unit = 0;
    char limit[64] = "";
    if (api->count_resident_blocks &&
        api->count_resident_blocks(&per_unit, function->handle, threads, geometry->lds_bytes) ==
            DRIVER_SUCCESS)
        snprintf(limit, sizeof limit, ", and this device holds %lld of them",
                 (long long)per_unit * device->site.compute_units);
    error_set(error, error->kind,
              "%s; a cooperative launch, which grid.sync() needs, runs all blocks at once%s; use a "
              "smaller grid",
              error->message, limit);
    error->driver_code = DRIVER_COOPERATIVE_LAUNCH_TOO_LARGE;
}

bool device_launch(const struct device *device, const struct function *function, const char *name,
                   const struct kiln_geometry *geometry, void *args, void *stream,
                   struct kiln_error *error)
{
    if (function->is_cooperative && !device->driver->api->launch_cooperatively)
        return error_set(error, KILN_DEVICE_ERROR, "%s needs a cooperative launch, which %s lacks",
                         name, device->driver->library->title);
    int code = function->is_cooperative
                   ? launch_cooperatively(device, function, geometry, args, stream)
                   : launch_ordinarily(device, function, geometry, args, stream);
    if (code == DRIVER_SUCCESS)
        return true;
    const uint32_t *grid = geometry->grid;
    const uint32_t *block = geometry->block;
    char doing[256];
    snprintf(doing, sizeof doing,
             "launching %.100s with grid %ux%ux%u, block %ux%ux%u and %u bytes of dynamic LDS",
             name, grid[0], grid[1], grid[2], block[0], block[1], block[2], geometry->lds_bytes);
    device_check(device, code, doing, error);
    if (error && code == DRIVER_COOPERATIVE_LAUNCH_TOO_LARGE)
        explain_too_large(device, function, geometry, error);
    return false;
}

bool device_synchronize(const struct device *device, void *stream, struct kiln_error *error)
{
    intptr_t previous = 0;
    if (!device_enter(device, &previous, error))
        return false;
    int code = device->driver->api->synchronize(stream);
    device_leave(device, previous);
    return device_check(device, code, "waiting for its kernels", error);
}

bool kiln_device_target(const char *device, char *target, size_t size, struct kiln_error *error)
{
    struct device found;
    if (!device_inspect(&found, device, error))
        return false;
    return (size_t)snprintf(target, size, "%s", found.target) < size ||
           error_set(error, KILN_TOO_LARGE, "the target id %s needs more than %zu bytes",
                     found.target, size);
}

bool kiln_device_code_object_version(const char *device, int *version, struct kiln_error *error)
{
    struct device found;
    if (!device_inspect(&found, device, error))
        return false;
    *version = found.code_object_version;
    return true;
}
