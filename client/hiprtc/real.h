/* The hipRTC that the program would have used without Kiln. Thread-safe. */
#pragma once

#include "client/hiprtc/api.h"

#define REAL_FUNCTIONS(X)      \
    X(hiprtcGetErrorString)    \
    X(hiprtcVersion)           \
    X(hiprtcCreateProgram)     \
    X(hiprtcDestroyProgram)    \
    X(hiprtcAddNameExpression) \
    X(hiprtcCompileProgram)    \
    X(hiprtcGetLoweredName)    \
    X(hiprtcGetProgramLogSize) \
    X(hiprtcGetProgramLog)     \
    X(hiprtcGetCodeSize)       \
    X(hiprtcGetCode)           \
    X(hiprtcGetBitcodeSize)    \
    X(hiprtcGetBitcode)        \
    X(hiprtcLinkCreate)        \
    X(hiprtcLinkAddFile)       \
    X(hiprtcLinkAddData)       \
    X(hiprtcLinkComplete)      \
    X(hiprtcLinkDestroy)

#define REAL_POINTER(NAME) __typeof__(NAME) *(NAME);

struct real {
    char *path;    /* The library's file, with links resolved. */
    bool is_rocm6; /* ROCm 6 takes its header folders from ROCM_PATH and HIP_PATH. */
    REAL_FUNCTIONS(REAL_POINTER)
};

/* The first call finds the library. Returns NULL if none is loaded or on the library path. */
const struct real *real_library(void);
