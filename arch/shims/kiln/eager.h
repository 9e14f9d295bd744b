/*
 * The header for writing a family's reference: the plain code that is the last fallback, and that
 * the faster variants are checked against. Like PyTorch's eager mode, a reference is a series of
 * simple passes, which take their types and sizes at run time.
 *
 * One source compiles as a GPU kernel in HIP or CUDA C++, and as C11 for the `cpu` device:
 *
 *     struct negate_args { const void *x; void *y; kiln_i64 count, type; };
 *
 *     KILN_EAGER(negate, struct negate_args, args)
 *     {
 *         KILN_FOR (i, args.count)
 *             kiln_write(args.y, args.type, i, -kiln_read(args.x, args.type, i));
 *     }
 *
 * KILN_EAGER(name, type, args) starts the pass `name`, whose one parameter `args` has the struct
 * type `type`. The struct must list the arguments of the manifest's launch step, in their order.
 *
 * KILN_FOR (i, count) runs its body for each kiln_i64 i from 0 to count - 1. On a GPU the
 * iterations are shared among the threads of any one-dimensional grid, with up to 256 threads in a
 * thread block, so no iteration may depend on another. On the CPU the pass is the function `void
 * negate(const void *args)`, and one call runs all the iterations.
 *
 * kiln_read and kiln_write access one element of a tensor as a float, whatever its `type`.
 */
#ifndef KILN_EAGER_H
#define KILN_EAGER_H

#include <kiln/scalar.h>

#if defined(__AMDGCN__)

#define KILN_EAGER(name, type, args) \
    extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, 256))) void name(type args)
#define KILN_EAGER_FIRST                                                                 \
    ((kiln_i64)__builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_workgroup_size_x() + \
     __builtin_amdgcn_workitem_id_x())
#define KILN_EAGER_STEP __builtin_amdgcn_grid_size_x()

#elif defined(__CUDACC__)

#define KILN_EAGER(name, type, args) \
    extern "C" __global__ __launch_bounds__(256) void name(type args)
#define KILN_EAGER_FIRST ((kiln_i64)blockIdx.x * blockDim.x + threadIdx.x)
#define KILN_EAGER_STEP ((kiln_i64)gridDim.x * blockDim.x)

#else

#define KILN_EAGER(name, type, args)                                      \
    static void name##_pass(type args);                                   \
    __attribute__((visibility("default"))) void name(const void *packed); \
    void name(const void *packed)                                         \
    {                                                                     \
        type unpacked;                                                    \
        KILN_COPY_BYTES(&unpacked, packed, sizeof unpacked);              \
        name##_pass(unpacked);                                            \
    }                                                                     \
    static void name##_pass(type args)
#define KILN_EAGER_FIRST 0
#define KILN_EAGER_STEP 1

#endif

#define KILN_FOR(index, count) \
    for (kiln_i64 index = KILN_EAGER_FIRST; (index) < (count); (index) += KILN_EAGER_STEP)

/* Adds atomically with respect to the pass's other iterations, and returns the old value. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the builtin writes through it. */
KILN_FUNCTION kiln_u32 kiln_atomic_add(kiln_u32 *address, kiln_u32 value)
{
#if defined(__CUDACC__) && !defined(__AMDGCN__)
    return atomicAdd(address, value);
#else
    return __atomic_fetch_add(address, value, __ATOMIC_RELAXED);
#endif
}

/* The values of `type` below. A launch step passes a tensor's element type as one of these. */
enum kiln_type { KILN_TYPE_F32, KILN_TYPE_F16, KILN_TYPE_BF16 };

KILN_FUNCTION float kiln_read(const void *data, kiln_i64 type, kiln_i64 index)
{
    if (type == KILN_TYPE_F32)
        return ((const float *)data)[index];
    kiln_u16 bits = ((const kiln_u16 *)data)[index];
    return type == KILN_TYPE_F16 ? kiln_f16_decode(bits) : kiln_bf16_decode(bits);
}

/* Stores a float as an element of `type`, rounding to nearest even. */
KILN_FUNCTION void kiln_write(void *data, kiln_i64 type, kiln_i64 index, float value)
{
    if (type == KILN_TYPE_F32)
        ((float *)data)[index] = value;
    else if (type == KILN_TYPE_F16)
        ((kiln_u16 *)data)[index] = kiln_f16_encode(value);
    else
        ((kiln_u16 *)data)[index] = kiln_bf16_encode(value);
}

/* Rounds a float to `type`. The result is what kiln_read would give after kiln_write. */
KILN_FUNCTION float kiln_round_to(kiln_i64 type, float value)
{
    if (type == KILN_TYPE_F16)
        return kiln_f16_decode(kiln_f16_encode(value));
    return type == KILN_TYPE_BF16 ? kiln_bf16_decode(kiln_bf16_encode(value)) : value;
}

#endif
