/* The HIP runtime of ROCm 6 or later. */
#include "client/base/base.h"
#include "client/launch/driver/device.h"

#include <dlfcn.h>
#include <link.h>

/* The fields that Kiln reads of hipDeviceProp_tR0600, a layout that its name keeps fixed. */
struct properties {
    _Alignas(8) char before_compute_units[388];
    int compute_units;
    char before_target[768];
    char target[256];
    char rest[56];
};

_Static_assert(offsetof(struct properties, target) == 1160 && sizeof(struct properties) == 1472,
               "struct properties must match hipDeviceProp_tR0600");

/* hipRuntimeGetVersion() of ROCm 6.4, whose own compiler was the first to emit version 6. */
enum { FIRST_RUNTIME_WITH_V6 = 60400000 };

static struct driver_api api;

static struct {
    int (*get_version)(int *version);
    int (*get_properties)(struct properties *properties, int device);
    int (*get_device)(int *device);
    int (*set_device)(int device);
    int (*take_last_error)(void);
    const char *(*error_name)(int code);
} hip;

static const struct driver_symbol symbols[] = {
    {"hipGetDeviceCount", &api.count_devices},
    {"hipModuleLoadData", &api.load_module},
    {"hipModuleUnload", &api.unload_module},
    {"hipModuleGetFunction", &api.get_function},
    {"hipModuleLaunchKernel", &api.launch},
    {"hipStreamSynchronize", &api.synchronize},
    {"hipMalloc", &api.allocate},
    {"hipFree", &api.release},
    {"hipMemsetD8", &api.fill},
    {"hipMemcpyHtoD", &api.upload},
    {"hipMemcpyDtoH", &api.download},
    {"hipRuntimeGetVersion", &hip.get_version},
    {"hipGetDevicePropertiesR0600", &hip.get_properties},
    {"hipGetDevice", &hip.get_device},
    {"hipSetDevice", &hip.set_device},
    {"hipGetLastError", &hip.take_last_error},
    {"hipGetErrorName", &hip.error_name},
};

static const struct driver_symbol optional_symbols[] = {
    {"hipModuleLaunchCooperativeKernel", &api.launch_cooperatively},
    {"hipModuleOccupancyMaxActiveBlocksPerMultiprocessor", &api.count_resident_blocks},
};

static int note_loaded_runtime(struct dl_phdr_info *library, size_t size, void *path)
{
    (void)size;
    if (!text_starts_with(path_name(library->dlpi_name), "libamdhip64."))
        return 0;
    *(const char **)path = library->dlpi_name;
    return 1;
}

static void *open_under(const char *root)
{
    static const char *const names[] = {"libamdhip64.so.7", "libamdhip64.so.6"};
    void *handle = NULL;
    for (size_t i = 0; i < COUNT_OF(names) && !handle; i++) {
        AUTO_FREE char *path = text_format("%s%s%s", root, *root ? "/lib/" : "", names[i]);
        handle = path ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
    }
    return handle;
}

/* The caller's streams and memory belong to the runtime that it has loaded, such as PyTorch's. */
static void *open_runtime(void)
{
    const char *loaded = NULL;
    if (dl_iterate_phdr(note_loaded_runtime, (void *)&loaded))
        return dlopen(loaded, RTLD_NOW | RTLD_LOCAL);
    const char *const roots[] = {getenv("ROCM_PATH"), "", "/opt/rocm"};
    void *handle = NULL;
    for (size_t i = 0; i < COUNT_OF(roots) && !handle; i++)
        handle = roots[i] ? open_under(roots[i]) : NULL;
    return handle;
}

static struct driver_library library = {
    .title = "the HIP runtime",
    .advice = "install ROCm 6 or later, or point ROCM_PATH at it",
    .open = open_runtime,
    .symbols = symbols,
    .symbol_count = COUNT_OF(symbols),
    .optional_symbols = optional_symbols,
    .optional_symbol_count = COUNT_OF(optional_symbols),
};

/* HIP would report the error again, to the next caller who asks after an unrelated launch. */
static const char *explain(int code)
{
    hip.take_last_error();
    return hip.error_name(code);
}

static int inspect(struct device *device)
{
    struct properties properties = {0};
    int version = 0;
    int code = hip.get_properties(&properties, device->site.device.id);
    code = code ? code : hip.get_version(&version);
    snprintf(device->target, sizeof device->target, "%.63s", properties.target);
    device->site.compute_units = properties.compute_units;
    device->code_object_version = version >= FIRST_RUNTIME_WITH_V6 ? 6 : 5;
    return code;
}

static int attach(const struct device *device, intptr_t *current)
{
    *current = device->site.device.id;
    return DRIVER_SUCCESS;
}

static int get_current(intptr_t *current)
{
    int number = 0;
    int code = hip.get_device(&number);
    *current = number;
    return code;
}

static int set_current(intptr_t current)
{
    return hip.set_device((int)current);
}

/* A launch takes all of a GPU's LDS unasked, so there is no attribute to set. */
const struct driver driver_hip = {
    .name = "hip",
    .dlpack_type = KILN_DL_ROCM,
    .end_of_extra = (void *)3,
    .api = &api,
    .library = &library,
    .explain = explain,
    .inspect = inspect,
    .attach = attach,
    .get_current = get_current,
    .set_current = set_current,
};
