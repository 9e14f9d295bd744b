// Half precision.
#include <cuda_fp16.h>

using Scalar = __half;
using Pair = __half2;
#define NAME(before, after) before##half##after
#define SPREAD __half2half2

#include "float16.cuh"
