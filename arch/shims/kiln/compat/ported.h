/*
 * Detects a .cu file that has been ported to HIP. Each of Kiln's <hip/...> headers includes this
 * file first, so it has no include guard.
 *
 * A .cu file is taken for CUDA until it includes one of HIP's headers. The daemon recognises the
 * errors below by their text, and then compiles again in the hip dialect. An include level of 3
 * means that the main file itself included the HIP header.
 */
#if defined(KILN_DIALECT_GUESSED) && __INCLUDE_LEVEL__ == 3
#error "kiln: this source takes HIP's headers in its main file"
#elif defined(KILN_DIALECT_GUESSED)
#error "kiln: this source takes HIP's headers"
#endif

/* HIP's headers need these macros, which <kiln/before_source.h> may have undefined. */
#ifndef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__
#endif
#if !defined(__HIPCC_RTC__) && !defined(KILN_HOST_CODE)
#define __HIPCC_RTC__
#endif
