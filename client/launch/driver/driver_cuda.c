/* The CUDA driver. Kiln works in each device's primary context, as the CUDA runtime does. */
#include "client/base/base.h"
#include "client/launch/driver/device.h"

#include <dlfcn.h>

/* From CUdevice_attribute and CUfunction_attribute. */
enum {
    DEVICE_MULTIPROCESSOR_COUNT = 16,
    DEVICE_CAPABILITY_MAJOR = 75,
    DEVICE_CAPABILITY_MINOR = 76,
    DEVICE_MAX_SHARED_BYTES_OPT_IN = 97,
    FUNCTION_STATIC_SHARED_BYTES = 1,
    FUNCTION_MAX_DYNAMIC_SHARED_BYTES = 8,
};

static int count_devices(int *count);

static struct driver_api api = {.count_devices = count_devices};

static struct {
    int (*init)(unsigned flags);
    int (*count_devices)(int *count);
    int (*get_device)(int *handle, int number);
    int (*get_device_attribute)(int *value, int attribute, int handle);
    int (*retain_context)(intptr_t *context, int handle);
    int (*get_context)(intptr_t *context);
    int (*set_context)(intptr_t context);
    int (*get_function_attribute)(int *value, int attribute, void *function);
    int (*set_function_attribute)(void *function, int attribute, int value);
    int (*error_name)(int code, const char **name);
} cuda;

static const struct driver_symbol symbols[] = {
    {"cuModuleLoadData", &api.load_module},
    {"cuModuleUnload", &api.unload_module},
    {"cuModuleGetFunction", &api.get_function},
    {"cuLaunchKernel", &api.launch},
    {"cuStreamSynchronize", &api.synchronize},
    {"cuMemAlloc_v2", &api.allocate},
    {"cuMemFree_v2", &api.release},
    {"cuMemsetD8_v2", &api.fill},
    {"cuMemcpyHtoD_v2", &api.upload},
    {"cuMemcpyDtoH_v2", &api.download},
    {"cuInit", &cuda.init},
    {"cuDeviceGetCount", &cuda.count_devices},
    {"cuDeviceGet", &cuda.get_device},
    {"cuDeviceGetAttribute", &cuda.get_device_attribute},
    {"cuDevicePrimaryCtxRetain", &cuda.retain_context},
    {"cuCtxGetCurrent", &cuda.get_context},
    {"cuCtxSetCurrent", &cuda.set_context},
    {"cuFuncGetAttribute", &cuda.get_function_attribute},
    {"cuFuncSetAttribute", &cuda.set_function_attribute},
    {"cuGetErrorName", &cuda.error_name},
};

static const struct driver_symbol optional_symbols[] = {
    {"cuLaunchCooperativeKernel", &api.launch_cooperatively},
    {"cuOccupancyMaxActiveBlocksPerMultiprocessor", &api.count_resident_blocks},
};

static void *open_driver(void)
{
    return dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
}

static struct driver_library library = {
    .title = "the CUDA driver",
    .advice = "install NVIDIA's driver",
    .open = open_driver,
    .symbols = symbols,
    .symbol_count = COUNT_OF(symbols),
    .optional_symbols = optional_symbols,
    .optional_symbol_count = COUNT_OF(optional_symbols),
};

static const char *explain(int code)
{
    const char *name = NULL;
    cuda.error_name(code, &name);
    return name;
}

static int count_devices(int *count)
{
    int code = cuda.init(0);
    return code ? code : cuda.count_devices(count);
}

static int get_attribute(const struct device *device, int attribute, int *value)
{
    int handle = 0;
    int code = cuda.get_device(&handle, device->site.device.id);
    return code ? code : cuda.get_device_attribute(value, attribute, handle);
}

static int inspect(struct device *device)
{
    int major = 0;
    int minor = 0;
    int code = get_attribute(device, DEVICE_CAPABILITY_MAJOR, &major);
    code = code ? code : get_attribute(device, DEVICE_CAPABILITY_MINOR, &minor);
    snprintf(device->target, sizeof device->target, "sm_%d%d", major, minor);
    return code ? code
                : get_attribute(device, DEVICE_MULTIPROCESSOR_COUNT, &device->site.compute_units);
}

/* The context is never released: the last release would destroy it, and it is slow to make. */
static int attach(const struct device *device, intptr_t *current)
{
    int handle = 0;
    int code = cuda.get_device(&handle, device->site.device.id);
    return code ? code : cuda.retain_context(current, handle);
}

static int get_current(intptr_t *current)
{
    return cuda.get_context(current);
}

static int set_current(intptr_t current)
{
    return cuda.set_context(current);
}

/* Past 48 KiB a function must opt in. The limit is set once, so that no launch has to. */
static int allow_dynamic_lds(const struct device *device, void *function)
{
    int limit = 0;
    int used = 0;
    int code = get_attribute(device, DEVICE_MAX_SHARED_BYTES_OPT_IN, &limit);
    code = code ? code : cuda.get_function_attribute(&used, FUNCTION_STATIC_SHARED_BYTES, function);
    return code ? code
                : cuda.set_function_attribute(function, FUNCTION_MAX_DYNAMIC_SHARED_BYTES,
                                              limit - used);
}

const struct driver driver_cuda = {
    .name = "cuda",
    .dlpack_type = KILN_DL_CUDA,
    .end_of_extra = NULL,
    .api = &api,
    .library = &library,
    .explain = explain,
    .inspect = inspect,
    .attach = attach,
    .get_current = get_current,
    .set_current = set_current,
    .allow_dynamic_lds = allow_dynamic_lds,
};
