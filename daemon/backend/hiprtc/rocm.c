/* Finds ROCm: hipRTC, comgr, and the headers that go with them. */
#include "daemon/backend/hiprtc/hiprtc.h"

#include "client/base/paths.h"
#include "daemon/toolchain/headers.h"
#include "daemon/toolchain/library.h"

#include <elf.h>

enum { OLDEST_MAJOR_VERSION = 6 };

/* The link without a version comes first, since it leads to the release that is preferred. */
static char *find_library(const char *folder, const char *stem)
{
    AUTO_FREE char *plain = must_format("%s.so", stem);
    AUTO_FREE char *versioned = must_format("%s.so.[0-9]*", stem);
    return probe_first(folder, (const char *const[]){plain, versioned, NULL});
}

static char *find_hiprtc(const char *root)
{
    static const char *const folders[] = {
        ".", "lib", "lib64", "lib/x86_64-linux-gnu", "usr/lib/x86_64-linux-gnu",
    };
    /* The drop-in names the library itself, since one folder may hold several releases. */
    if (text_starts_with(path_name(root), "libhiprtc") && file_is_regular(root)) {
        AUTO_FREE char *folder = must(path_parent(root));
        return probe_path(folder, path_name(root));
    }
    char *library = NULL;
    for (size_t i = 0; i < COUNT_OF(folders) && !library; i++) {
        AUTO_FREE char *folder = must_format("%s/%s", root, folders[i]);
        library = find_library(folder, "libhiprtc");
    }
    return library;
}

/* Returns the folder that holds lib/ and include/. In a flat layout, that is the folder itself. */
static char *find_prefix(const char *library_folder)
{
    char *prefix = must_copy(library_folder);
    if (text_ends_with(prefix, "-linux-gnu"))
        *strrchr(prefix, '/') = '\0';
    if (text_ends_with(prefix, "/lib") || text_ends_with(prefix, "/lib64"))
        *strrchr(prefix, '/') = '\0';
    return prefix;
}

/* Adds the parts of LLVM that comgr does not hold itself. Returns LLVM's major version, or 0. */
static int add_llvm(struct layout *layout, const char *comgr)
{
    AUTO_STRINGS needed = library_list_names(comgr, DT_NEEDED);
    int major = 0;
    STRINGS_FOR_EACH (name, &needed) {
        if (!strstr(name, "LLVM") && !strstr(name, "clang") && !strstr(name, "liblld"))
            continue;
        major = (int)strtol(name + strcspn(name, "0123456789"), NULL, 10);
        AUTO_FREE char *nested = must_format("llvm/lib/%s", name);
        AUTO_FREE char *path =
            probe_first(layout->library_folder, (const char *const[]){name, nested, NULL});
        path = path ? path : probe_path("/usr/lib/x86_64-linux-gnu", name);
        STRINGS_ADD(&layout->identity, path);
    }
    return major;
}

/* hipRTC on Linux holds its built-in header itself, so PyTorch's wheels leave this library out. */
static void add_builtins(struct layout *layout, const char *hiprtc)
{
    AUTO_STRINGS needed = library_list_names(hiprtc, DT_NEEDED);
    STRINGS_FOR_EACH (name, &needed) {
        AUTO_FREE char *path =
            strstr(name, "builtins") ? probe_path(layout->library_folder, name) : NULL;
        STRINGS_ADD(&layout->identity, path);
    }
}

/* Adds a folder as the root `name`, if it holds `file`. */
static void add_root(struct layout *layout, const char *name, const char *folder, const char *file)
{
    if (folder && probe_exists(folder, file))
        map_set(&layout->roots, name, folder);
}

static void add_headers(struct layout *layout, int llvm_major)
{
    AUTO_FREE char *prefix = find_prefix(layout->library_folder);
    AUTO_FREE char *include = must_format("%s/include", prefix);
    add_root(layout, "hip", include, "hip/hip_runtime.h");
    add_root(layout, "sdk", include, ".");

    AUTO_FREE char *version = llvm_major ? must_format("%d", llvm_major) : must_copy("[0-9]*");
    AUTO_FREE char *debian = must_format("lib/llvm-%s/lib/clang/%s", version, version);
    AUTO_FREE char *plain = must_format("lib/clang/%s", version);
    const char *const places[] = {"lib/llvm/lib/clang/*", "llvm/lib/clang/*", debian, plain, NULL};
    AUTO_FREE char *resources = probe_first(prefix, places);
    add_root(layout, "clang", resources, "include/stddef.h");
}

static char *read_header_version(const char *include)
{
    static const char *const parts[] = {"MAJOR", "MINOR", "PATCH"};
    AUTO_STRINGS numbers = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        AUTO_FREE char *line = must_format("^#define HIP_VERSION_%s +([0-9]+)", parts[i]);
        AUTO_FREE char *number = probe_text(include, "hip/hip_version.h", line);
        STRINGS_ADD(&numbers, number);
    }
    return numbers.count == COUNT_OF(parts) ? strings_join(&numbers, ".") : NULL;
}

/* Returns HIP's own version, or NULL. AMD's libraries have the release's in their names instead.
 * PyTorch's wheels have none there, and record it in torch/version.py. */
static char *find_hip_version(const struct layout *layout)
{
    const char *include = map_get(&layout->roots, "hip");
    if (include)
        return read_header_version(include);
    return probe_text(layout->library_folder, "../version.py",
                      "^hip[^=]*= *['\"]([0-9]+[.][0-9]+[.][0-9]+)");
}

/* Returns the version in a library's name, or else in its soname. It may be empty. */
static char *find_library_version(const char *path)
{
    AUTO_STRINGS sonames = library_list_names(path, DT_SONAME);
    return must_copy(
        probe_version(*probe_version(path) || !sonames.count ? path : sonames.items[0]));
}

/* Takes the more exact of the two versions. A library in a wheel has only its major one. */
static char *make_name(const char *library_version, const char *hip_version)
{
    const char *version =
        hip_version && !strchr(library_version, '.') ? hip_version : library_version;
    return must_format("ROCm%s%.*s", *version ? " " : "", (int)strcspn(version, "-"), version);
}

/* A toolchain that was unpacked with a C library of its own runs only under that library's dynamic
 * loader. Returns that loader, or NULL for the system's. */
static char *find_private_loader(const char *library_folder)
{
    char *loader = probe_path(library_folder, "ld-linux-x86-64.so.2");
    AUTO_FREE char *system_loader = realpath("/lib64/ld-linux-x86-64.so.2", NULL);
    if (!text_equals(loader, system_loader))
        return loader;
    free(loader);
    return NULL;
}

bool rocm_read_layout(const char *root, struct layout *layout, struct kiln_error *error)
{
    AUTO_FREE char *hiprtc = find_hiprtc(root);
    json_auto_t *as_text = json_string(hiprtc);
    if (!as_text)
        return error_set(error, KILN_NO_TOOLCHAIN, "no libhiprtc.so is in %s", root);
    AUTO_FREE char *version = find_library_version(hiprtc);
    if (*version && strtol(version, NULL, 10) < OLDEST_MAJOR_VERSION)
        return error_set(error, KILN_NO_TOOLCHAIN, "the ROCm in %s is too old (%s)", root, version);
    AUTO_FREE char *folder = must(path_parent(hiprtc));
    AUTO_FREE char *comgr = find_library(folder, "libamd_comgr");
    if (!comgr)
        return error_set(error, KILN_NO_TOOLCHAIN, "no libamd_comgr.so is beside %s", hiprtc);

    *layout = (struct layout){
        .compiler = "hiprtc",
        .foreign_headers = "/usr?(/local)/include/hip?(/*)",
        .root = must_copy(root),
        .library_folder = must_copy(folder),
        .loader = find_private_loader(folder),
    };
    STRINGS_ADD(&layout->libraries, comgr, hiprtc);
    STRINGS_ADD(&layout->identity, comgr, hiprtc);
    add_builtins(layout, hiprtc);
    add_headers(layout, add_llvm(layout, comgr));
    layout->version = find_hip_version(layout);
    layout->name = make_name(version, layout->version);
    if (!map_get(&layout->roots, "hip"))
        layout->advice = must_copy("they are borrowed from a full install of that version, in "
                                   "$ROCM_PATH or /opt/rocm*");
    return true;
}

/* Two copies of one build are of one version, even if nothing says which. */
static bool is_same_version(const struct layout *a, const struct layout *b)
{
    if (a->version && b->version)
        return text_equals(a->version, b->version);
    struct digest hiprtc_of_a;
    struct digest hiprtc_of_b;
    return library_digest(a->libraries.items[1], &hiprtc_of_a) &&
           library_digest(b->libraries.items[1], &hiprtc_of_b) &&
           digest_equals(&hiprtc_of_a, &hiprtc_of_b);
}

static bool find_compiler(const struct hello *hello, const char *fetched, struct layout *layout,
                          struct kiln_error *error)
{
    const char *chosen = hello->rocm;
    if (text_equals(chosen, "none"))
        return error_set(error, KILN_NO_TOOLCHAIN, "it is not cached, and KILN_ROCM is none");
    if (chosen)
        return rocm_read_layout(chosen, layout, error) || error_prefix(error, "KILN_ROCM");

    const char *const roots[] = {
        hello->hip_runtime, hello->rocm_path, "/opt/rocm", "/usr", fetched,
    };
    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        if (roots[i] && rocm_read_layout(roots[i], layout, NULL))
            return true;
    }
    return error_set(
        error, KILN_NO_TOOLCHAIN,
        "no compiler was found; install ROCm 6 or later, or set KILN_ROCM to its folder");
}

static bool find(const struct hello *hello, struct layout *layout, struct kiln_error *error)
{
    AUTO_FREE char *fetched = paths_installed("libexec/kiln/rocm");
    if (!find_compiler(hello, fetched, layout, error))
        return false;
    const char *const roots[] = {"/opt/rocm", "/opt/rocm-*", "/opt/rocm/core-*",
                                 "/usr",      fetched,       NULL};
    struct install_search search = {roots, hello->rocm_path, rocm_read_layout, is_same_version};
    /* A compiler that the user has named is never replaced, and the drop-in names its program's. */
    headers_complete(layout, &search,
                     !hello->rocm && text_equals(layout->root, hello->hip_runtime));
    return true;
}

static const char *chosen_folder(const struct hello *hello)
{
    return hello->rocm;
}

const struct toolchain_kind toolchain_rocm = {"rocm", "toolchain", chosen_folder, find};
