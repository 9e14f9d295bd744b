#include "client/launch/driver/driver.h"

#include "client/base/base.h"

#include <dlfcn.h>
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
    pthread_mutex_unlock(&lock);
}

/* A child must not inherit a lock that another thread held. */
__attribute__((constructor)) static void hold_lock_across_fork(void)
{
    pthread_atfork(take_lock, drop_lock, drop_lock);
}

static bool find_symbols(const struct driver_library *library, void *handle,
                         struct kiln_error *error)
{
    for (size_t i = 0; i < library->symbol_count; i++) {
        void *address = dlsym(handle, library->symbols[i].name);
        if (!address)
            return error_set(error, KILN_DEVICE_ERROR, "%s is too old, as it lacks %s; %s",
                             library->title, library->symbols[i].name, library->advice);
        memcpy(library->symbols[i].place, (void *)&address, sizeof address);
    }
    for (size_t i = 0; i < library->optional_symbol_count; i++) {
        void *address = dlsym(handle, library->optional_symbols[i].name);
        memcpy(library->optional_symbols[i].place, (void *)&address, sizeof address);
    }
    return true;
}

bool driver_load(const struct driver *driver, struct kiln_error *error)
{
    struct driver_library *library = driver->library;
    /* Opening runs the library's constructors, which may fork, so the lock is not held yet. */
    void *handle = library->open();
    if (!handle) {
        const char *why = dlerror();
        return error_set(error, KILN_DEVICE_ERROR, "%s is not installed (%s); %s", library->title,
                         why ? why : "not found", library->advice);
    }
    take_lock();
    bool loaded = library->loaded = library->loaded || find_symbols(library, handle, error);
    drop_lock();
    return loaded;
}
