/* Asks the compiler for the facts of a GPU that Kiln's table lacks. Each kernel is named for
 * something that the GPU has. templates/spec/probe.c reads them from the object. */
#include <kiln/matrix.h>

#ifndef __has_builtin
#define __has_builtin(name) 0
#endif

#define FACT(name) \
    KILN_KERNEL(64) void name() {}

/* The object gives this kernel's wave size, and its LDS, which is all that the compiler allows. */
KILN_KERNEL(64) void limits(int *index)
{
    KILN_SHARED volatile char bytes[KILN_MOST_LDS_BYTES];
    bytes[index[0]] = 1;
    index[0] = bytes[index[1]];
}

#if __has_builtin(__builtin_amdgcn_mfma_f32_16x16x4f32)
FACT(mfma)
#elif __has_builtin(__builtin_amdgcn_wmma_f32_16x16x16_f16_w32) ||     \
    __has_builtin(__builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12) || \
    __has_builtin(__builtin_amdgcn_wmma_f32_16x16x32_f16)
FACT(wmma)
#elif __CUDA_ARCH__ >= 700
FACT(mma)
#endif

#if KILN_HAS_XNACK
FACT(xnack)
#endif

#if KILN_HAS_SRAMECC
FACT(sramecc)
#endif

#if KILN_MATRIX
FACT(tile)
#endif

#if __has_builtin(__builtin_amdgcn_cvt_pk_fp8_f32) || __CUDA_ARCH__ >= 890
FACT(fp8)
#endif
