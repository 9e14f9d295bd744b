/*
 * The drop-in hipRTC: libkiln-hiprtc.so exports these 18 functions and nothing else. They are
 * declared here because a toolchain need not have HIP's headers. docs/hiprtc.md is the manual.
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

#define HIPRTC_API KILN_API enum hiprtc_result

struct program;

KILN_API const char *hiprtcGetErrorString(enum hiprtc_result result);
HIPRTC_API hiprtcVersion(int *major, int *minor);

HIPRTC_API hiprtcCreateProgram(struct program **created, const char *source, const char *name,
                               int header_count, const char *const *headers,
                               const char *const *header_names);
HIPRTC_API hiprtcDestroyProgram(struct program **program);
HIPRTC_API hiprtcAddNameExpression(struct program *program, const char *expression);
HIPRTC_API hiprtcCompileProgram(struct program *program, int option_count,
                                const char *const *options);

HIPRTC_API hiprtcGetLoweredName(struct program *program, const char *expression,
                                const char **symbol);
HIPRTC_API hiprtcGetProgramLogSize(struct program *program, size_t *size);
HIPRTC_API hiprtcGetProgramLog(struct program *program, char *log);
HIPRTC_API hiprtcGetCodeSize(struct program *program, size_t *size);
HIPRTC_API hiprtcGetCode(struct program *program, char *code);
HIPRTC_API hiprtcGetBitcodeSize(struct program *program, size_t *size);
HIPRTC_API hiprtcGetBitcode(struct program *program, char *bitcode);

HIPRTC_API hiprtcLinkCreate(unsigned option_count, int *options, void **values, void **link);
HIPRTC_API hiprtcLinkAddFile(void *link, int type, const char *path, unsigned option_count,
                             int *options, void **values);
HIPRTC_API hiprtcLinkAddData(void *link, int type, void *image, size_t size, const char *name,
                             unsigned option_count, int *options, void **values);
HIPRTC_API hiprtcLinkComplete(void *link, void **code, size_t *size);
HIPRTC_API hiprtcLinkDestroy(void *link);
