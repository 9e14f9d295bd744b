/* The functions that involve no program. They are the real library's, where there is one. */
#include "client/hiprtc/real.h"
#include "client/hiprtc/service.h"

#define FORWARD(NAME, ...) \
    (real_library() ? real_library()->NAME(__VA_ARGS__) : HIPRTC_ERROR_INTERNAL_ERROR)

const char *hiprtcGetErrorString(enum hiprtc_result result)
{
    if (real_library())
        return real_library()->hiprtcGetErrorString(result);
#define NAME_OF(NAME, NUMBER) \
    case NAME:                \
        return #NAME;
    switch (result) {
        HIPRTC_RESULTS(NAME_OF)
    }
    return "Invalid HIPRTC error code";
}

enum hiprtc_result hiprtcVersion(int *major, int *minor)
{
    if (real_library())
        return real_library()->hiprtcVersion(major, minor);
    if (!major || !minor)
        return HIPRTC_ERROR_INVALID_INPUT;
    /* Every supported release says so. */
    *major = 9;
    *minor = 0;
    return HIPRTC_SUCCESS;
}

enum hiprtc_result hiprtcLinkCreate(unsigned option_count, int *options, void **values, void **link)
{
    return FORWARD(hiprtcLinkCreate, option_count, options, values, link);
}

enum hiprtc_result hiprtcLinkAddFile(void *link, int type, const char *path, unsigned option_count,
                                     int *options, void **values)
{
    return FORWARD(hiprtcLinkAddFile, link, type, path, option_count, options, values);
}

enum hiprtc_result hiprtcLinkAddData(void *link, int type, void *image, size_t size,
                                     const char *name, unsigned option_count, int *options,
                                     void **values)
{
    return FORWARD(hiprtcLinkAddData, link, type, image, size, name, option_count, options, values);
}

enum hiprtc_result hiprtcLinkComplete(void *link, void **code, size_t *size)
{
    service_count_pass(&(struct pass){"link", "Kiln does not link"});
    return FORWARD(hiprtcLinkComplete, link, code, size);
}

enum hiprtc_result hiprtcLinkDestroy(void *link)
{
    return FORWARD(hiprtcLinkDestroy, link);
}
