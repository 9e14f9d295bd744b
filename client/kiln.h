/*
 * libkiln: ask the Kiln daemon for GPU kernels.
 *
 *     struct kiln_error error;
 *     struct kiln_client *client = kiln_client_open(NULL, &error);
 *     struct kiln_result *result =
 *         kiln_compile(client, "{\"file\": \"saxpy.hip\", \"arch\": \"gfx942\"}", &error);
 *
 * The library never prints and never exits. It starts the daemon when none runs, and reconnects
 * when one goes away. It gives up, with KILN_BUSY, on a daemon that shows no sign of life for
 * KILN_STALL_SECONDS (30 by default, and at least 3). A client may be shared by threads and used on
 * both sides of a fork; a queue or a result belongs to one thread at a time.
 *
 * A function that takes a `struct kiln_error` fills it only on failure, and accepts NULL for it.
 */
#ifndef KILN_H
#define KILN_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KILN_VERSION "1.0.0"
#define KILN_API __attribute__((visibility("default")))

/* Returns the version of the loaded library, which may be newer than KILN_VERSION. */
KILN_API const char *kiln_version(void);

/* Why a request fell back or failed. Later releases only add to the end. */
enum kiln_class {
    KILN_CLASS_NONE,
    KILN_PTX_ON_AMD,
    KILN_UNSUPPORTED_ASM,
    KILN_MISSING_FEATURE,
    KILN_RESOURCE_LIMIT,
    KILN_COMPILE_ERROR,
    KILN_NO_KERNEL,
    KILN_COMPILER_CRASH,
    KILN_TIMEOUT,
    KILN_MISSING_HEADER,
    KILN_PENDING,
    KILN_FROZEN,
    KILN_NO_TOOLCHAIN,
    KILN_MISMATCH,
    KILN_BLOCKED,
    KILN_BAD_SPEC,
    KILN_DTYPE_MISMATCH,
    KILN_UNKNOWN_ARCH,
    KILN_FORBIDDEN,
    KILN_TOO_LARGE,
    KILN_DEVICE_ERROR,
    KILN_OUT_OF_MEMORY,
    KILN_IO_ERROR,
    KILN_BUSY,
};

/* Returns the class as results spell it, such as "ptx_on_amd". */
KILN_API const char *kiln_class_name(enum kiln_class kind);

/* Returns whether a failure means only "not available here", so your own fallback may be used. */
KILN_API bool kiln_class_falls_back(enum kiln_class kind);

struct kiln_error {
    enum kiln_class kind;
    int driver_code; /* The GPU driver's own code where it gave one, else 0. */
    char message[1024];
};

/* ---- Clients ---- */

struct kiln_client;

/*
 * Takes its settings from the KILN_* environment variables as they are now. `settings` is NULL, or
 * a JSON object that overrides them by name: {"KILN_FROZEN": "1"}. No connection is made yet.
 */
KILN_API struct kiln_client *kiln_client_open(const char *settings, struct kiln_error *error);
KILN_API void kiln_client_close(struct kiln_client *client); /* Accepts NULL. */

/* ---- Requests ---- */

struct kiln_result;

/*
 * Sends one spec, a JSON text, and waits for its result, which the caller frees. Relative paths
 * start from the current folder. A kernel that fails is a result too: NULL means that no answer
 * could be had from the daemon.
 */
KILN_API struct kiln_result *kiln_compile(struct kiln_client *client, const char *spec,
                                          struct kiln_error *error);

/* Sends all specs at once. Fills all of `results`, in order, or none of them. */
KILN_API bool kiln_compile_batch(struct kiln_client *client, const char *const *specs, size_t count,
                                 struct kiln_result **results, struct kiln_error *error);

/* ---- Requests from an event loop ---- */

struct kiln_queue;

/* The client must outlive the queue. Closing a queue drops the requests that it still holds. */
KILN_API struct kiln_queue *kiln_queue_open(struct kiln_client *client, struct kiln_error *error);
KILN_API void kiln_queue_close(struct kiln_queue *queue); /* Accepts NULL. */

/* Sends a spec, and waits only if the daemon has to be started. `tag` comes with the result. */
KILN_API bool kiln_queue_submit(struct kiln_queue *queue, const char *spec, void *tag,
                                struct kiln_error *error);

/* Returns a descriptor that is readable when kiln_queue_take() has work. It never changes. */
KILN_API int kiln_queue_fd(const struct kiln_queue *queue);

/*
 * Takes one finished request, in any order, without waiting. *result is NULL when none is ready:
 * call until then before polling again. On failure all requests in the queue are dropped.
 */
KILN_API bool kiln_queue_take(struct kiln_queue *queue, struct kiln_result **result, void **tag,
                              struct kiln_error *error);

/* ---- Results. What these return lives as long as the result. ---- */

enum kiln_status {
    KILN_OK,
    KILN_FALLBACK, /* The code is a fallback variant's. Tell the user: see kiln_result_reason(). */
    KILN_ERROR,
};

KILN_API enum kiln_status kiln_result_status(const struct kiln_result *result);

/* Returns the code object, aligned for loading. If there is none, returns NULL and a size of 0. */
KILN_API const void *kiln_result_code(const struct kiln_result *result, size_t *size);

/* Fills `reason` and returns true, unless the status is KILN_OK. */
KILN_API bool kiln_result_reason(struct kiln_result *result, struct kiln_error *reason);

/* Returns the symbol to load for a kernel's name or one of the spec's name expressions, or NULL. */
KILN_API const char *kiln_result_symbol(struct kiln_result *result, const char *name);

/* Returns a text field, such as "key", "arch", "variant", "cache" or "log", or NULL if absent. */
KILN_API const char *kiln_result_field(struct kiln_result *result, const char *name);

/* Returns the whole result, as `kiln compile --json` prints it. */
KILN_API const char *kiln_result_json(const struct kiln_result *result);

KILN_API void kiln_result_free(struct kiln_result *result); /* Accepts NULL. */

#ifdef __cplusplus
}
#endif

#endif
