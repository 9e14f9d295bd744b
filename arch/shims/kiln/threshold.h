/* The last thing before a source. Unlike the prelude it is never precompiled, so its switches cost
 * no precompiled header of their own:
 *   KILN_DIALECT_GUESSED    only the file's name says that it is CUDA
 *   KILN_NAMES_HIP_HEADERS  its text names one of HIP's headers, perhaps in a branch
 *   KILN_UNUSED_PTX         it failed on PTX that no kernel may need
 *   KILN_NO_LIBRARIES       no device library is linked
 *   KILN_DEFAULT_DEVICE     its functions are for the device unless they say otherwise
 *
 * A source with branches for both vendors must take HIP's in the hip dialect, or CUDA's in the cuda
 * dialect. One that sized its warps for AMD in a 32-lane world would go wrong without a word. */
#if defined(KILN_DIALECT_CUDA) && !defined(KILN_NAMES_HIP_HEADERS)
/* Libraries such as PyTorch's headers serve whichever compiler they see, and port nobody's file. */
#undef __HIP__
#undef __HIPCC__
#undef __HIP_DEVICE_COMPILE__
#endif

#if defined(KILN_DIALECT_GUESSED)
/* The daemon knows these words. If HIP's headers do not follow, it starts again as CUDA. */
#pragma clang diagnostic error "-Wdeprecated-pragma"
#pragma clang deprecated(__HIP_PLATFORM_AMD__, "kiln: this source asks for its platform")
#ifdef KILN_NAMES_HIP_HEADERS
#pragma clang deprecated(__HIP__, "kiln: this source asks for its platform")
#pragma clang deprecated(__HIPCC__, "kiln: this source asks for its platform")
#endif
#elif defined(KILN_DIALECT_CUDA)
#undef __HIP_PLATFORM_AMD__
#undef __HIP_PLATFORM_HCC__
#endif

#ifdef KILN_UNUSED_PTX
#include <kiln/compat/unused_ptx.h>
#endif

#ifdef KILN_NO_LIBRARIES
#include <kiln/compat/work_items.h>
#endif

#ifdef KILN_DEFAULT_DEVICE
#pragma clang force_cuda_host_device begin
#endif
