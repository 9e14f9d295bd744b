// What the calls in nvcc.txt refer to. Both nvcc and Kiln compile this.
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#ifdef WITH_LIBRARIES
#include <cmath>
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cstdlib>
#include <cub/cub.cuh>
#include <cuda/atomic>
#include <curand_kernel.h>
#include <mma.h>

namespace cg = cooperative_groups;
using Tile = cg::thread_block_tile<16>;
#endif

enum Enum { ENUMERATOR };

template <class Type> __device__ Type &value();

// These let members, operators and variables be written as calls.
#define OF(...) value<__VA_ARGS__>()
#define READ(variable) value<decltype(+variable)>
#define ADD(a, b) a + b
#define MULTIPLY(a, b) (a) * (b)
#define NEGATE(a) -a
#define LESS(a, b) a < b
#define EQUAL(a, b) a == b
#define ADD_TO(a, b) a += b
#define INCREMENT(a) a++
