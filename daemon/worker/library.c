#include "daemon/worker/library.h"

#include "client/base/base.h"

#include <dlfcn.h>

bool library_load(const char *path, const struct library_symbol *symbols, size_t count,
                  struct kiln_error *error)
{
    void *library = dlopen(path, RTLD_LAZY);
    if (!library)
        return error_set(error, KILN_NO_TOOLCHAIN, "cannot load the compiler: %s", dlerror());
    for (size_t i = 0; i < count; i++) {
        void *function = dlsym(library, symbols[i].name);
        if (!function)
            return error_set(error, KILN_NO_TOOLCHAIN, "%s is too old: it lacks %s", path,
                             symbols[i].name);
        memcpy(symbols[i].pointer, &function, sizeof function);
    }
    return true;
}
