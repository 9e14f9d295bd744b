/* Kiln's <hip/...> headers begin here, each time. A .cu file is taken for CUDA until the
 * preprocessor shows that it includes HIP's headers; the daemon then starts again in the hip
 * dialect. It knows this error by its words. At include level 3, the main file has included the
 * header that includes this one. */
#if defined(KILN_DIALECT_GUESSED) && __INCLUDE_LEVEL__ == 3
#error "kiln: this source takes HIP's headers in its main file"
#elif defined(KILN_DIALECT_GUESSED)
#error "kiln: this source takes HIP's headers"
#endif

/* HIP's headers need what <kiln/threshold.h> hid. */
#ifndef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__
#endif
#if !defined(__HIPCC_RTC__) && !defined(KILN_HOST_CODE)
#define __HIPCC_RTC__
#endif
