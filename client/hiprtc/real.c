#include "client/hiprtc/real.h"

#include "client/base/base.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <link.h>
#include <pthread.h>

static struct real real;

/* The library that a symbol's address lies in. */
static const char *library_of(const void *symbol)
{
    Dl_info info;
    return symbol && dladdr(symbol, &info) ? info.dli_fname : NULL;
}

static int note_if_hiprtc(struct dl_phdr_info *library, size_t size, void *path)
{
    (void)size;
    /* A wheel may put a hash in the name. ROCm 6's runtime has hipRTC built in. */
    if (fnmatch("lib@(hiprtc?(-+([0-9a-f])).so|amdhip64.so.6)*", path_name(library->dlpi_name),
                FNM_EXTMATCH) != 0)
        return 0;
    *(const char **)path = library->dlpi_name;
    return 1;
}

static void *open_library(void)
{
    /* What a Python module brought along is loaded, but is not in the scope of RTLD_NEXT. */
    const char *loaded = library_of(dlsym(RTLD_NEXT, "hiprtcCreateProgram"));
    if (!loaded)
        dl_iterate_phdr(note_if_hiprtc, (void *)&loaded);
    const char *const names[] = {loaded, "libhiprtc.so.7", "libhiprtc.so.6"};
    void *handle = NULL;
    for (size_t i = 0; i < COUNT_OF(names) && !handle; i++)
        handle = names[i] ? dlopen(names[i], RTLD_LAZY | RTLD_LOCAL) : NULL;
    return handle;
}

/* By its soname, since a wheel's files have no version in their names. */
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
    bool complete = handle != NULL;
#define FIND_FUNCTION(NAME) complete = complete && (real.NAME = dlsym(handle, #NAME));
    REAL_FUNCTIONS(FIND_FUNCTION)
    /* Someone may have installed the drop-in under hipRTC's own name. */
    if (complete && library_of(real.hiprtcVersion) != library_of(&real)) {
        real.path = realpath(library_of(real.hiprtcVersion), NULL);
        real.is_rocm6 = is_named(handle, "libhiprtc.so.6") || is_named(handle, "libamdhip64.so.6");
    }
    dlerror(); /* The searches that failed are not the program's. */
}

const struct real *real_library(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_library);
    return real.path ? &real : NULL;
}
