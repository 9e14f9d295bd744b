/* Finds the real hipRTC, and forwards to it the calls that Kiln never serves. */
#include "client/hiprtc/api.h"
#include "client/hiprtc/service.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <link.h>
#include <pthread.h>

static struct real real;

/* Returns the path of the library that holds a symbol, or NULL. */
static const char *library_of(const void *symbol)
{
    Dl_info info;
    return symbol && dladdr(symbol, &info) ? info.dli_fname : NULL;
}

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

static void *open_library(void)
{
    /* RTLD_NEXT misses a library that a Python module loaded, so then look through all of them. */
    const char *loaded = library_of(dlsym(RTLD_NEXT, "hiprtcCreateProgram"));
    if (!loaded)
        dl_iterate_phdr(note_if_hiprtc, (void *)&loaded);
    const char *const names[] = {loaded, "libhiprtc.so.7", "libhiprtc.so.6"};
    void *handle = NULL;
    for (size_t i = 0; i < COUNT_OF(names) && !handle; i++)
        handle = names[i] ? dlopen(names[i], RTLD_LAZY | RTLD_LOCAL) : NULL;
    return handle;
}

/* Compares sonames, since the files of a Python wheel have no version in their names. */
static bool is_named(void *handle, const char *soname)
{
    void *named = dlopen(soname, RTLD_LAZY | RTLD_NOLOAD);
    if (named)
        dlclose(named);
    return named == handle;
}

static void find_library(void)
{
    void *handle = open_library();
    real.hiprtcGetErrorString = handle ? dlsym(handle, "hiprtcGetErrorString") : NULL;
    bool complete = real.hiprtcGetErrorString != NULL;
#define FIND_FUNCTION(NAME, ...) complete = complete && (real.NAME = dlsym(handle, #NAME));
    HIPRTC_FUNCTIONS(FIND_FUNCTION)
    /* Someone may have installed the drop-in under hipRTC's own name. */
    if (complete && library_of(real.hiprtcVersion) != library_of(&real)) {
        real.path = realpath(library_of(real.hiprtcVersion), NULL);
        real.is_rocm6 = is_named(handle, "libhiprtc.so.6") || is_named(handle, "libamdhip64.so.6");
    }
    dlerror(); /* Clears the error, so that the program does not see these failed searches. */
}

const struct real *real_library(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_library);
    return real.path ? &real : NULL;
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

enum hiprtc_result hiprtcLinkComplete(void *link, void **code, size_t *size)
{
    service_count_pass(&(struct pass){"link", "Kiln does not link"});
    return FORWARD(hiprtcLinkComplete, link, code, size);
}

enum hiprtc_result hiprtcLinkDestroy(void *link)
{
    return FORWARD(hiprtcLinkDestroy, link);
}
