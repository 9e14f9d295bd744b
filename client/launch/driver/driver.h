/*
 * What differs between the HIP runtime, the CUDA driver and the CPU. HIP's module API mirrors
 * CUDA's, and the CPU imitates it, so one table of functions serves all three.
 */
#pragma once

#include "client/kiln_launch.h"

/* Both vendors use these numbers. */
enum {
    DRIVER_SUCCESS = 0,
    DRIVER_OUT_OF_MEMORY = 2,
    DRIVER_COOPERATIVE_LAUNCH_TOO_LARGE = 720,
};

/* Markers in the `extra` list of a launch. Its end differs by vendor. */
#define DRIVER_ARGS_POINTER ((void *)1)
#define DRIVER_ARGS_SIZE ((void *)2)

/* Each returns the driver's own code. */
struct driver_api {
    int (*count_devices)(int *count);
    int (*load_module)(void **module, const void *image);
    int (*unload_module)(void *module);
    int (*get_function)(void **function, void *module, const char *symbol);
    int (*launch)(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                  unsigned block_x, unsigned block_y, unsigned block_z, unsigned lds_bytes,
                  void *stream, void **params, void **extra);
    int (*synchronize)(void *stream);
    int (*allocate)(void **memory, size_t size);
    int (*release)(void *memory);
    int (*fill)(void *memory, unsigned char byte, size_t size);
    int (*upload)(void *to_device, const void *from_host, size_t size);
    int (*download)(void *to_host, const void *from_device, size_t size);

    /* Only cooperative launches need these, so a runtime may lack them. They are then NULL. */
    int (*launch_cooperatively)(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                unsigned block_x, unsigned block_y, unsigned block_z,
                                unsigned lds_bytes, void *stream, void **params);
    int (*count_resident_blocks)(int *per_compute_unit, void *function, int block_threads,
                                 size_t lds_bytes);
};

/* A vendor's library, and where its functions' addresses go. */
struct driver_symbol {
    const char *name;
    void *place;
};

struct driver_library {
    const char *title;
    const char *advice; /* What to do if it is not installed. */
    void *(*open)(void);
    const struct driver_symbol *symbols;
    size_t symbol_count;
    const struct driver_symbol *optional_symbols;
    size_t optional_symbol_count;
    bool loaded;
};

struct device;

/* Every function needs a successful driver_load(). */
struct driver {
    const char *name;
    enum kiln_dl_device_type dlpack_type;
    void *end_of_extra;
    const struct driver_api *api;
    struct driver_library *library;

    const char *(*explain)(int code);

    /* Fills in the facts of a device whose number is set. */
    int (*inspect)(struct device *device);

    /* These may be NULL. `current` is whatever the driver makes current: a number or a context. */
    int (*attach)(const struct device *device, intptr_t *current);
    int (*get_current)(intptr_t *current);
    int (*set_current)(intptr_t current);
    int (*allow_dynamic_lds)(const struct device *device, void *function);
};

extern const struct driver driver_hip;
extern const struct driver driver_cuda;
extern const struct driver driver_cpu;

/* Finds the library, on the first call that can. It then stays loaded. Thread-safe. */
bool driver_load(const struct driver *driver, struct kiln_error *error);
