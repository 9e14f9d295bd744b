/* The target's matrix instructions, bare. How tiles are laid out on them is in amd.h and nvidia.h.
 */
#ifndef KILN_MATRIX_INSTRUCTIONS_H
#define KILN_MATRIX_INSTRUCTIONS_H

#if defined(__AMDGCN__)
#include <kiln/matrix/amdgcn.h>
#elif __CUDA_ARCH__ >= 800
#include <kiln/matrix/ptx.h>
#endif

#endif
