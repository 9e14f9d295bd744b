/*
 * Includes the wrappers of the target's matrix instructions. amd.h and nvidia.h build tiles on
 * them.
 */
#ifndef KILN_MATRIX_INSTRUCTIONS_H
#define KILN_MATRIX_INSTRUCTIONS_H

#if defined(__AMDGCN__)
#include <kiln/matrix/amdgcn.h>
#elif __CUDA_ARCH__ >= 800
#include <kiln/matrix/ptx.h>
#endif

#endif
