/* The driver for AMD's GPUs, which is the HIP runtime of ROCm 6 or later. */
#include "client/launch/driver/device.h"

#include <dlfcn.h>
#include <link.h>

/* Kiln reads two fields of hipDeviceProp_tR0600, whose layout is the same in every ROCm. */
struct properties {
    _Alignas(8) char before_compute_units[388];
    int compute_units;
    char before_target[768];
    char target[256];
    char rest[56];
};

_Static_assert(offsetof(struct properties, target) == 1160 && sizeof(struct properties) == 1472,
               "struct properties must match hipDeviceProp_tR0600");

/* hipRuntimeGetVersion() gives this for ROCm 6.4, the first to emit code object version 6. */
enum { FIRST_RUNTIME_WITH_V6 = 60400000 };

static struct {
    int (*get_version)(int *version);
    int (*get_properties)(struct properties *properties, int device);
    int (*get_device)(int *device);
    int (*set_device)(int device);
    int (*take_last_error)(void);
    const char *(*error_name)(int code);
} hip;

static const struct driver_symbol symbols[] = {
    {"hipGetDeviceCount", &driver_hip.count_devices, REQUIRED_SYMBOL},
    {"hipModuleLoadData", &driver_hip.load_module, REQUIRED_SYMBOL},
    {"hipModuleUnload", &driver_hip.unload_module, REQUIRED_SYMBOL},
    {"hipModuleGetFunction", &driver_hip.get_function, REQUIRED_SYMBOL},
    {"hipModuleLaunchKernel", &driver_hip.launch, REQUIRED_SYMBOL},
    {"hipStreamSynchronize", &driver_hip.synchronize, REQUIRED_SYMBOL},
    {"hipMalloc", &driver_hip.allocate, REQUIRED_SYMBOL},
    {"hipFree", &driver_hip.release, REQUIRED_SYMBOL},
    {"hipMemsetD8", &driver_hip.fill, REQUIRED_SYMBOL},
    {"hipMemcpyHtoD", &driver_hip.upload, REQUIRED_SYMBOL},
    {"hipMemcpyDtoH", &driver_hip.download, REQUIRED_SYMBOL},
    {"hipRuntimeGetVersion", &hip.get_version, REQUIRED_SYMBOL},
    {"hipGetDevicePropertiesR0600", &hip.get_properties, REQUIRED_SYMBOL},
    {"hipGetDevice", &hip.get_device, REQUIRED_SYMBOL},
    {"hipSetDevice", &hip.set_device, REQUIRED_SYMBOL},
    {"hipGetLastError", &hip.take_last_error, REQUIRED_SYMBOL},
    {"hipGetErrorName", &hip.error_name, REQUIRED_SYMBOL},
    {"hipModuleLaunchCooperativeKernel", &driver_hip.launch_cooperatively, OPTIONAL_SYMBOL},
    {"hipModuleOccupancyMaxActiveBlocksPerMultiprocessor", &driver_hip.count_resident_blocks,
     OPTIONAL_SYMBOL},
    {0},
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

/* A runtime that is loaded already, such as PyTorch's, wins: the caller's streams belong to it. */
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

/* HIP's last error is cleared, or the program would find it after an unrelated launch. */
static const char *explain(int code)
{
    hip.take_last_error();
    return hip.error_name(code);
}

static int inspect(struct device *device)
{
    struct properties properties = {0};
    int version = 0;
    int code = hip.get_properties(&properties, device->dlpack.id);
    code = code ? code : hip.get_version(&version);
    snprintf(device->target, sizeof device->target, "%.63s", properties.target);
    device->compute_units = properties.compute_units;
    device->code_object_version = version >= FIRST_RUNTIME_WITH_V6 ? 6 : 5;
    device->context = device->dlpack.id;
    return code;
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

/* There is no allow_dynamic_lds(), since HIP lets any launch use all of the GPU's LDS. */
struct driver driver_hip = {
    .name = "hip",
    .dlpack_type = KILN_DL_ROCM,
    .title = "the HIP runtime",
    .advice = "install ROCm 6 or later, or point ROCM_PATH at it",
    .open = open_runtime,
    .symbols = symbols,
    .end_of_extra = (void *)3,
    .explain = explain,
    .inspect = inspect,
    .get_current = get_current,
    .set_current = set_current,
};
