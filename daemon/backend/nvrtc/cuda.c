/* Finds NVRTC and CUDA's headers. */
#include "daemon/backend/nvrtc/nvrtc.h"

enum { OLDEST_MAJOR_VERSION = 12 };

/* The last place is where NVIDIA's wheels for CUDA 12 put it, seen from their runtime's folder. */
static char *find_nvrtc(const char *root)
{
    static const char *const places[] = {
        "libnvrtc.so.[0-9]*",
        "lib64/libnvrtc.so.[0-9]*",
        "lib/libnvrtc.so.[0-9]*",
        "lib/x86_64-linux-gnu/libnvrtc.so.[0-9]*",
        "../../cuda_nvrtc/lib/libnvrtc.so.[0-9]*",
        NULL,
    };
    return probe_first(root, places);
}

/* Adds CUDA's headers and CCCL's, where they exist. CUDA 13 keeps CCCL's in a subfolder. */
static void add_headers(struct layout *layout)
{
    static const char *const places[] = {
        "../include/cuda_fp16.h",
        "../../cuda_runtime/include/cuda_fp16.h",
        "../../include/cuda_fp16.h",
        NULL,
    };
    AUTO_FREE char *header = probe_first(layout->library_folder, places);
    if (!header)
        return;
    AUTO_FREE char *include = must(path_parent(header));
    AUTO_FREE char *cccl = probe_path(include, "cccl");
    map_set(&layout->roots, "cuda", include);
    if (cccl)
        map_set(&layout->roots, "cccl", cccl);
}

static bool read_layout(const char *root, struct layout *layout, struct kiln_error *error)
{
    AUTO_FREE char *nvrtc = find_nvrtc(root);
    json_auto_t *as_text = json_string(nvrtc);
    if (!as_text)
        return error_set(error, KILN_NO_TOOLCHAIN, "no libnvrtc.so is in %s", root);
    long major = strtol(probe_version(nvrtc), NULL, 10);
    if (major < OLDEST_MAJOR_VERSION)
        return error_set(error, KILN_NO_TOOLCHAIN, "the CUDA in %s is too old (%ld)", root, major);
    AUTO_FREE char *folder = must(path_parent(nvrtc));
    AUTO_FREE char *pattern = must_format("libnvrtc-builtins.so.%ld.*", major);
    AUTO_FREE char *builtins = probe_path(folder, pattern);
    if (!builtins)
        return error_set(error, KILN_NO_TOOLCHAIN, "no libnvrtc-builtins.so is beside %s", nvrtc);

    *layout = (struct layout){
        .compiler = "nvrtc",
        .name = must_format("CUDA %s", probe_version(builtins)),
        .root = must_copy(root),
        .library_folder = must_copy(folder),
    };
    STRINGS_ADD(&layout->libraries, builtins, nvrtc);
    STRINGS_ADD(&layout->identity, builtins, nvrtc);
    add_headers(layout);
    return true;
}

static bool find(const struct hello *hello, struct layout *layout, struct kiln_error *error)
{
    const char *chosen = hello->cuda;
    if (text_equals(chosen, "none"))
        return error_set(error, KILN_NO_TOOLCHAIN, "it is not cached, and KILN_CUDA is none");
    if (chosen)
        return read_layout(chosen, layout, error) || error_prefix(error, "KILN_CUDA");

    /* The CUDA that the client has loaded comes first, since its driver may be too old for the
     * cubins of another. */
    const char *const roots[] = {
        hello->cuda_runtime,
        hello->cuda_home,
        "/usr/local/cuda",
        "/usr",
    };
    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        if (roots[i] && read_layout(roots[i], layout, NULL))
            return true;
    }
    return error_set(
        error, KILN_NO_TOOLCHAIN,
        "NVRTC was not found; install CUDA 12 or later, or set KILN_CUDA to its folder");
}

static const char *chosen_folder(const struct hello *hello)
{
    return hello->cuda;
}

const struct toolchain_kind toolchain_cuda = {"cuda", "cuda_toolchain", chosen_folder, find};
