/* One device of one driver. It owns nothing, never changes once it is open, and may be shared. */
#ifndef KILN_CLIENT_LAUNCH_DEVICE_H
#define KILN_CLIENT_LAUNCH_DEVICE_H

#include "client/launch/call.h"
#include "client/launch/driver.h"

struct device {
    const struct driver *driver;
    struct call_site site;
    char target[64];
    int code_object_version;
    intptr_t current; /* What the driver has as current while it works on this device. */
};

/* Reads the facts of "cpu", "hip:N" or "cuda:N", and readies the device for work. */
bool device_open(struct device *device, const char *name, struct kiln_error *error);

/* Passes a driver's success. Anything else becomes an error that says what was being done. */
bool device_check(const struct device *device, int code, const char *doing,
                  struct kiln_error *error);

/* All use of the driver's API stands between these two, which save and restore `previous`. */
bool device_enter(const struct device *device, intptr_t *previous, struct kiln_error *error);
void device_leave(const struct device *device, intptr_t previous);

bool device_launch(const struct device *device, void *function, const char *name,
                   const struct kiln_geometry *geometry, void *args, size_t args_bytes,
                   void *stream, struct kiln_error *error);

/* Waits for what is queued on a stream. It enters and leaves the device itself. */
bool device_synchronize(const struct device *device, void *stream, struct kiln_error *error);

#endif
