/* CUDA's mathematical constants, which HIP has under another prefix. */
#ifndef KILN_MATH_CONSTANTS_H
#define KILN_MATH_CONSTANTS_H

#ifdef KILN_HOST_CODE
#include <hip/amd_detail/amd_hip_math_constants.h>
#endif

#include <kiln/names/math_constants.h>

#endif
