/* Finds each real hipRTC, and forwards to it the calls that Kiln never serves. */
#include "client/hiprtc/api.h"
#include "client/hiprtc/blocking.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>

/* Slots fill from the first. They have no lock, since a caller may hold the dynamic loader's. */
static struct real *_Atomic libraries[MAX_REAL_LIBRARIES];

const struct real *real_library_numbered(size_t number)
{
    return libraries[number];
}

/* Returns the loader's record of the library that holds an address, or NULL. */
static struct link_map *map_of(const void *address)
{
    Dl_info info;
    struct link_map *map = NULL;
    return address && dladdr1(address, &info, (void **)&map, RTLD_DL_LINKMAP) ? map : NULL;
}

/* Compares sonames, since the files of a Python wheel have no version in their names. */
static bool is_named(void *handle, const char *soname)
{
    void *named = dlopen(soname, RTLD_LAZY | RTLD_NOLOAD);
    if (named)
        dlclose(named);
    return named == handle;
}

/* The name by which a library was opened may be relative to a folder that the program has left. */
static char *find_path(void *handle, const char *name)
{
    char folder[PATH_MAX];
    bool has_folder = *name && dlinfo(handle, RTLD_DI_ORIGIN, folder) == 0;
    AUTO_FREE char *path = has_folder ? path_resolve(folder, path_name(name)) : NULL;
    return path ? realpath(path, NULL) : NULL;
}

/* Opens the library once more, so that it outlasts the program's dlclose(). */
static bool read_library(struct real *library, struct link_map *map)
{
    Lmid_t space = LM_ID_BASE;
    dlinfo(map, RTLD_DI_LMID, &space);
    void *handle = library->handle = dlmopen(space, map->l_name, RTLD_LAZY | RTLD_NOLOAD);
    bool complete = handle != NULL;
#define FIND_FUNCTION(NAME, ...) complete = complete && (library->NAME = real_dlsym(handle, #NAME));
    FIND_FUNCTION(hiprtcGetErrorString, )
    HIPRTC_FUNCTIONS(FIND_FUNCTION)
    if (!complete)
        return false;
    library->path = find_path(handle, map->l_name);
    library->is_rocm6 = is_named(handle, "libhiprtc.so.6") || is_named(handle, "libamdhip64.so.6");
    return library->path != NULL;
}

/* Returns what the slot holds afterwards, which another thread may have put there. */
static struct real *fill_slot(size_t number, struct link_map *map)
{
    struct real *library = calloc(1, sizeof *library);
    struct real *earlier = NULL;
    if (!library)
        return NULL;
    library->number = number;
    if (read_library(library, map) &&
        atomic_compare_exchange_strong(&libraries[number], &earlier, library))
        return library;
    if (library->handle)
        dlclose(library->handle);
    free(library->path);
    free(library);
    return earlier;
}

const struct real *real_library_holding(const void *function)
{
    struct link_map *map = map_of(function);
    /* Someone may have installed the drop-in under hipRTC's own name. */
    if (!map || map == map_of((void *)libraries))
        return NULL;
    for (size_t i = 0; i < MAX_REAL_LIBRARIES; i++) {
        const struct real *library = libraries[i] ? libraries[i] : fill_slot(i, map);
        if (!library || library->handle == map)
            return library;
    }
    return NULL;
}

/* ---- The library behind the exported functions ---- */

static const struct real *default_library;

static int note_if_hiprtc(struct dl_phdr_info *library, size_t size, void *path)
{
    (void)size;
    /* A Python wheel may put a hash in the name. ROCm 6's runtime has hipRTC built in. */
    if (fnmatch("lib@(hiprtc?(-+([0-9a-f])).so|amdhip64.so.6)*", path_name(library->dlpi_name),
                FNM_EXTMATCH) != 0)
        return 0;
    *(const char **)path = library->dlpi_name;
    return 1;
}

static void *find_function(void)
{
    void *function = dlsym(RTLD_NEXT, "hiprtcCreateProgram");
    /* RTLD_NEXT misses a library that a Python module loaded, so then look through all of them. */
    const char *loaded = NULL;
    if (!function)
        dl_iterate_phdr(note_if_hiprtc, (void *)&loaded);
    const char *const names[] = {loaded, "libhiprtc.so.7", "libhiprtc.so.6"};
    for (size_t i = 0; i < COUNT_OF(names) && !function; i++) {
        void *handle = names[i] ? dlopen(names[i], RTLD_LAZY | RTLD_LOCAL) : NULL;
        function = handle ? real_dlsym(handle, "hiprtcCreateProgram") : NULL;
    }
    return function;
}

static void find_default_library(void)
{
    default_library = real_library_holding(find_function());
    dlerror(); /* Clears the error, so that the program does not see these failed searches. */
}

const struct real *real_library(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_default_library);
    return default_library;
}

/* ---- The functions of api.h that involve no program, and so are always forwarded ---- */

#define FORWARD(NAME, ...) \
    (real_library() ? real_library()->NAME(__VA_ARGS__) : HIPRTC_ERROR_INTERNAL_ERROR)

const char *hiprtcGetErrorString(enum hiprtc_result result)
{
    if (real_library())
        return real_library()->hiprtcGetErrorString(result);
#define NAME_OF(NAME, NUMBER) \
    case NAME:                \
        return #NAME;
    switch (result) {
        HIPRTC_RESULTS(NAME_OF)
    }
    return "Invalid HIPRTC error code";
}

enum hiprtc_result hiprtcVersion(int *major, int *minor)
{
    if (real_library())
        return real_library()->hiprtcVersion(major, minor);
    if (!major || !minor)
        return HIPRTC_ERROR_INVALID_INPUT;
    /* Every supported release of hipRTC reports this version. */
    *major = 9;
    *minor = 0;
    return HIPRTC_SUCCESS;
}

enum hiprtc_result hiprtcLinkCreate(unsigned option_count, int *options, void **values, void **link)
{
    return FORWARD(hiprtcLinkCreate, option_count, options, values, link);
}

enum hiprtc_result hiprtcLinkAddFile(void *link, int type, const char *path, unsigned option_count,
                                     int *options, void **values)
{
    return FORWARD(hiprtcLinkAddFile, link, type, path, option_count, options, values);
}

enum hiprtc_result hiprtcLinkAddData(void *link, int type, void *image, size_t size,
                                     const char *name, unsigned option_count, int *options,
                                     void **values)
{
    return FORWARD(hiprtcLinkAddData, link, type, image, size, name, option_count, options, values);
}

enum hiprtc_result real_link_complete(const struct real *library, void *link, void **code,
                                      size_t *size)
{
    pass_count("hiprtc", &(struct pass){"link", "Kiln does not link"});
    if (!library)
        return HIPRTC_ERROR_INTERNAL_ERROR;
    enum hiprtc_result status = library->hiprtcLinkComplete(link, code, size);
    struct kiln_error error;
    if (status != HIPRTC_SUCCESS || blocking_allows_linked(*code, *size, &error))
        return status;
    *code = NULL;
    *size = 0;
    /* A link has no log. */
    AUTO_FREE char *line = text_format("kiln: error: %s\n", error.message);
    if (line)
        text_print(stderr, line);
    return HIPRTC_ERROR_LINKING;
}

enum hiprtc_result hiprtcLinkComplete(void *link, void **code, size_t *size)
{
    return real_link_complete(real_library(), link, code, size);
}

enum hiprtc_result hiprtcLinkDestroy(void *link)
{
    return FORWARD(hiprtcLinkDestroy, link);
}
