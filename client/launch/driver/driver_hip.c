/* The driver for AMD's GPUs, which is the HIP runtime of ROCm 6 or later. */
#include "client/launch/driver/device.h"

#include <dlfcn.h>
#include <link.h>

#define SYMBOL_SINCE_ROCM_6 "hipGetDevicePropertiesR0600"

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
    {SYMBOL_SINCE_ROCM_6, &hip.get_properties, REQUIRED_SYMBOL},
    {"hipGetDevice", &hip.get_device, REQUIRED_SYMBOL},
    {"hipSetDevice", &hip.set_device, REQUIRED_SYMBOL},
    {"hipGetLastError", &hip.take_last_error, REQUIRED_SYMBOL},
    {"hipGetErrorName", &hip.error_name, REQUIRED_SYMBOL},
    {"hipModuleLaunchCooperativeKernel", &driver_hip.launch_cooperatively, OPTIONAL_SYMBOL},
    {"hipModuleOccupancyMaxActiveBlocksPerMultiprocessor", &driver_hip.count_resident_blocks,
     OPTIONAL_SYMBOL},
    {0},
};

/* A Python wheel may leave the version out of the name, or put a hash into it. */
static int note_loaded_runtime(struct dl_phdr_info *library, size_t size, void *path)
{
    (void)size;
    if (!text_matches(path_name(library->dlpi_name), "libamdhip64?(-+([0-9a-f])).so*"))
        return 0;
    *(const char **)path = library->dlpi_name;
    return 1;
}

struct search {
    void *handle;
    char *unfit; /* The first library that was there but would not do, for the error to name. */
};

static void try_library(struct search *search, const char *path)
{
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (handle && dlsym(handle, SYMBOL_SINCE_ROCM_6)) {
        search->handle = handle;
        return;
    }
    if (!search->unfit && (handle || (strchr(path, '/') && file_is_regular(path))))
        search->unfit = strdup(path);
    if (handle)
        dlclose(handle);
}

/* An empty prefix stands for the library path. */
static void try_prefix(struct search *search, const char *prefix)
{
    static const char *const endings[] = {".7", ".6", ""};
    for (size_t i = 0; i < COUNT_OF(endings) && !search->handle; i++) {
        AUTO_FREE char *path = text_format("%slibamdhip64.so%s", prefix, endings[i]);
        if (path)
            try_library(search, path);
    }
}

/* A root is an install, a flat folder such as a wheel's, or a library in one. It may be NULL. */
static void try_root(struct search *search, const char *root)
{
    static const char *const folders[] = {"lib/", "lib64/", ""};
    if (!root || !*root)
        return;
    AUTO_FREE char *top = file_is_regular(root) ? path_parent(root) : strdup(root);
    for (size_t i = 0; top && i < COUNT_OF(folders); i++) {
        AUTO_FREE char *prefix = text_format("%s/%s", top, folders[i]);
        if (prefix)
            try_prefix(search, prefix);
    }
}

/* A runtime that is loaded already, such as PyTorch's, wins: the caller's streams belong to it.
 * KILN_ROCM comes last, since it is meant to choose only the compiler. */
static void *open_runtime(void)
{
    const char *loaded = NULL;
    if (dl_iterate_phdr(note_loaded_runtime, (void *)&loaded))
        return dlopen(loaded, RTLD_NOW | RTLD_LOCAL);
    struct search search = {0};
    try_root(&search, getenv("ROCM_PATH"));
    try_prefix(&search, "");
    try_root(&search, "/opt/rocm");
    try_root(&search, getenv("KILN_ROCM"));
    /* After a failure, one more try leaves the error that says the most. */
    AUTO_FREE char *unfit = search.unfit;
    return search.handle ? search.handle
                         : dlopen(unfit ? unfit : "libamdhip64.so", RTLD_NOW | RTLD_LOCAL);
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
    .advice =
        "install ROCm 6 or later, or point ROCM_PATH at it or at a PyTorch wheel's lib folder",
    .open = open_runtime,
    .symbols = symbols,
    .end_of_extra = (void *)3,
    .explain = explain,
    .inspect = inspect,
    .get_current = get_current,
    .set_current = set_current,
};
