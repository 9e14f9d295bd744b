/* One device of one driver. It owns nothing, never changes once it is open, and may be shared. */
#pragma once

#include "client/launch/driver/driver.h"
#include "client/launch/plan/call.h"

/* The most that a launch could pass before CUDA 12.1, and still can on ROCm. */
enum { DEVICE_MAX_ARGS_BYTES = 4096 };

struct device {
    const struct driver *driver;
    struct call_site site;
    char target[64];
    int code_object_version;
    intptr_t current; /* What the driver has as current while it works on this device. */
};

/* A parameter, as the object's metadata has it. */
struct function_param {
    size_t offset;
    size_t size;
    bool is_pointer;
    bool is_known; /* A cubin need not say which of its parameters are pointers. */
};

/* A kernel that is loaded onto a device. */
struct function {
    const char *symbol;
    void *handle;
    struct function_param *params;
    size_t param_count;
    size_t args_bytes;
    bool is_cooperative; /* All blocks of its grid must run at once. */
};

/* Reads the facts of "cpu", "hip:N" or "cuda:N", and readies the device for work. */
bool device_open(struct device *device, const char *name, struct kiln_error *error);

/* Passes a driver's success. Anything else becomes an error that says what was being done. */
bool device_check(const struct device *device, int code, const char *doing,
                  struct kiln_error *error);

/* All use of the driver's API stands between these two, which save and restore `previous`. */
bool device_enter(const struct device *device, intptr_t *previous, struct kiln_error *error);
void device_leave(const struct device *device, intptr_t previous);

/* `args` holds the function's arguments, each at its offset. `name` is for messages. */
bool device_launch(const struct device *device, const struct function *function, const char *name,
                   const struct kiln_geometry *geometry, void *args, void *stream,
                   struct kiln_error *error);

/* Waits for what is queued on a stream. It enters and leaves the device itself. */
bool device_synchronize(const struct device *device, void *stream, struct kiln_error *error);
