/* NVTX's marks and ranges. They do nothing, as on NVIDIA without a profiler. */
#ifndef KILN_NVTOOLSEXT_H
#define KILN_NVTOOLSEXT_H

#include <kiln/names/nvtx.h>

#define NVTX_VERSION 3
#define NVTX_EVENT_ATTRIB_STRUCT_SIZE sizeof(nvtxEventAttributes_t)

typedef __UINT64_TYPE__ nvtxRangeId_t;

struct nvtxEventAttributes_t {
    unsigned short version, size;
    unsigned category;
    int colorType;
    unsigned color;
    int messageType;
    union {
        const char *ascii;
        const wchar_t *unicode;
        nvtxStringHandle_t registered;
    } message;
};

#endif
