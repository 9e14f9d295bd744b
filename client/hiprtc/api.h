/*
 * The drop-in hipRTC: libkiln-hiprtc.so exports these 18 functions, and dlsym() (see lookup.c).
 * They are declared here because a toolchain need not have HIP's headers. docs/hiprtc.md is the
 * manual.
 *
 * Threads may work on different programs at once. One program belongs to one thread at a time.
 */
#pragma once

#include "client/base/base.h"

#define HIPRTC_RESULTS(X)                                    \
    X(HIPRTC_SUCCESS, 0)                                     \
    X(HIPRTC_ERROR_OUT_OF_MEMORY, 1)                         \
    X(HIPRTC_ERROR_PROGRAM_CREATION_FAILURE, 2)              \
    X(HIPRTC_ERROR_INVALID_INPUT, 3)                         \
    X(HIPRTC_ERROR_INVALID_PROGRAM, 4)                       \
    X(HIPRTC_ERROR_INVALID_OPTION, 5)                        \
    X(HIPRTC_ERROR_COMPILATION, 6)                           \
    X(HIPRTC_ERROR_BUILTIN_OPERATION_FAILURE, 7)             \
    X(HIPRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION, 8) \
    X(HIPRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION, 9)   \
    X(HIPRTC_ERROR_NAME_EXPRESSION_NOT_VALID, 10)            \
    X(HIPRTC_ERROR_INTERNAL_ERROR, 11)                       \
    X(HIPRTC_ERROR_LINKING, 100)

#define HIPRTC_ENUMERATOR(NAME, NUMBER) NAME = (NUMBER),
enum hiprtc_result { HIPRTC_RESULTS(HIPRTC_ENUMERATOR) };

struct program;

/* These 17 functions return a result. Each row has a function's name and its parameters. */
#define HIPRTC_FUNCTIONS(X)                                                                        \
    X(hiprtcVersion, int *major, int *minor)                                                       \
    X(hiprtcCreateProgram, struct program **created, const char *source, const char *name,         \
      int header_count, const char *const *headers, const char *const *header_names)               \
    X(hiprtcDestroyProgram, struct program **handle)                                               \
    X(hiprtcAddNameExpression, struct program *program, const char *expression)                    \
    X(hiprtcCompileProgram, struct program *program, int option_count, const char *const *options) \
    X(hiprtcGetLoweredName, struct program *program, const char *expression, const char **symbol)  \
    X(hiprtcGetProgramLogSize, struct program *program, size_t *size)                              \
    X(hiprtcGetProgramLog, struct program *program, char *log)                                     \
    X(hiprtcGetCodeSize, struct program *program, size_t *size)                                    \
    X(hiprtcGetCode, struct program *program, char *code)                                          \
    X(hiprtcGetBitcodeSize, struct program *program, size_t *size)                                 \
    X(hiprtcGetBitcode, struct program *program, char *bitcode)                                    \
    X(hiprtcLinkCreate, unsigned option_count, int *options, void **values, void **link)           \
    X(hiprtcLinkAddFile, void *link, int type, const char *path, unsigned option_count,            \
      int *options, void **values)                                                                 \
    X(hiprtcLinkAddData, void *link, int type, void *image, size_t size, const char *name,         \
      unsigned option_count, int *options, void **values)                                          \
    X(hiprtcLinkComplete, void *link, void **code, size_t *size)                                   \
    X(hiprtcLinkDestroy, void *link)

#define HIPRTC_DECLARATION(NAME, ...) KILN_API enum hiprtc_result NAME(__VA_ARGS__);
HIPRTC_FUNCTIONS(HIPRTC_DECLARATION)
KILN_API const char *hiprtcGetErrorString(enum hiprtc_result result);

#define HIPRTC_POINTER(NAME, ...) __typeof__(NAME) *(NAME);

/* The most copies of hipRTC that Kiln serves in one process. */
enum { MAX_REAL_LIBRARIES = 8 };

/* A hipRTC that the program would have used without Kiln. It stays loaded, and never changes. */
struct real {
    size_t number; /* Below MAX_REAL_LIBRARIES, and different for each library. */
    void *handle;
    char *path;    /* The library's file, with links resolved. */
    bool is_rocm6; /* ROCm 6 takes its header folders from ROCM_PATH and HIP_PATH. */
    const char *(*hiprtcGetErrorString)(enum hiprtc_result result);
    HIPRTC_FUNCTIONS(HIPRTC_POINTER)
};

/* Returns the library behind the exported functions, which the first call finds. Returns NULL if
 * none is loaded or on the library path. */
const struct real *real_library(void);

/* Returns the library that holds a function, or NULL if it is the drop-in or not all of hipRTC. */
const struct real *real_library_holding(const void *function);

/* Returns a library that an earlier call has found. */
const struct real *real_library_numbered(size_t number);

/* The dlsym() that the program would have called without Kiln. */
void *real_dlsym(void *handle, const char *name);

/* These are hiprtcCreateProgram() and hiprtcLinkComplete() for one library, which may be NULL. */
enum hiprtc_result program_create(const struct real *library, struct program **created,
                                  const char *source, const char *name, int header_count,
                                  const char *const *headers, const char *const *header_names);
enum hiprtc_result real_link_complete(const struct real *library, void *link, void **code,
                                      size_t *size);
