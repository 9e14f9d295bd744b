/*
 * Defines CUDA's API for one 16-bit format. <cuda_fp16.h> and <cuda_bf16.h> each include this file
 * once, after defining:
 *
 *   KILN_F16, KILN_F16X2          The scalar type and the pair type.
 *   KILN_F16_NATIVE               The compiler's type with the same bits.
 *   KILN_F16_NAME(before, after)  Makes a function's name, with the format's word in the middle.
 *
 * If the types are HIP's, HIP's functions win over the ones here. Otherwise they also define:
 *
 *   KILN_F16_RAW, KILN_F16X2_RAW  The structs that hold the types' plain bits.
 *   KILN_F16_CONVERTS, KILN_F16_OPERATORS, KILN_F16X2_OPERATORS
 *                                 Turn on conversions and operators, unless the source opts out.
 */
#include <kiln/compat/bfloat16_factors.h>
#include <kiln/compat/float16_atomics.h>

#ifdef KILN_F16_RAW
#include <kiln/compat/float16_types.h>
#define KILN_F16_DECLARE KILN_SUPPLY
#include <kiln/compat/float16_exact.h>
#endif

#define KILN_F16_FUNCTION(Result, name, parameters, ...) \
    KILN_SUPPLY Result name parameters                   \
    {                                                    \
        using namespace kiln_cuda;                       \
        return __VA_ARGS__;                              \
    }

#include <kiln/compat/float16_convert.h>
#include <kiln/compat/float16_math.h>

#ifdef KILN_F16_RAW
#include <kiln/compat/float16_operators.h>
#endif

#undef KILN_F16_FUNCTION
#undef KILN_F16
#undef KILN_F16X2
#undef KILN_F16_NATIVE
#undef KILN_F16_NAME
#undef KILN_F16_RAW
#undef KILN_F16X2_RAW
#undef KILN_F16_CONVERTS
#undef KILN_F16_OPERATORS
#undef KILN_F16X2_OPERATORS
