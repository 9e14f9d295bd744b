// bfloat16.
#include <cuda_bf16.h>

using Scalar = __nv_bfloat16;
using Pair = __nv_bfloat162;
#define NAME(before, after) before##bfloat16##after
#define SPREAD __bfloat162bfloat162

#include "float16.cuh"
