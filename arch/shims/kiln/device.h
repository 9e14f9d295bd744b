/*
 * The header for writing a GPU kernel once, for AMD and NVIDIA and for waves of 32 or 64 lanes. A
 * wave is NVIDIA's warp, a lane is one of its threads, and LDS is NVIDIA's shared memory.
 *
 * This kernel sums each row of a matrix, with one thread block for each row:
 *
 *     #include <kiln/device.h>
 *
 *     typedef KILN_TYPE(DTYPE) element; // kiln_f32, kiln_f16 or kiln_bf16, by the macro DTYPE
 *
 *     KILN_KERNEL(256) void row_sum(const element *x, float *sums, int width)
 *     {
 *         const element *row = x + (kiln_i64)kiln_block_x() * width;
 *         float sum = 0;
 *         for (int column = kiln_thread(); column < width; column += 256)
 *             sum += kiln_to_float(row[column]);
 *         sum = kiln_block_sum<256>(sum);
 *         if (kiln_thread() == 0)
 *             sums[kiln_block_x()] = sum;
 *     }
 *
 * The header uses only the compilers' builtins, so it needs no HIP or CUDA header and clashes with
 * none. It includes these parts, each of which documents its own names:
 *
 *   <kiln/scalar.h>          Integer types, KILN_FUNCTION, and arithmetic that is never fused.
 *   <kiln/device/vendor.h>   KILN_KERNEL, thread indices, barriers, LDS, ballots, approximations.
 *   <kiln/device/element.h>  KILN_TYPE, the types f32, f16 and bf16, and their conversions.
 *   <kiln/device/vector.h>   Loads, stores and arithmetic on 16 bytes at a time.
 *   <kiln/device/reduce.h>   Shuffles, and reductions over a wave or a thread block.
 *
 * For the matrix instructions, include <kiln/matrix.h>.
 */
#ifndef KILN_DEVICE_H
#define KILN_DEVICE_H

#include <kiln/scalar.h>

#include <kiln/device/reduce.h>
#include <kiln/device/vector.h>

template <typename Number> KILN_FUNCTION constexpr Number kiln_min(Number a, Number b)
{
    return b < a ? b : a;
}

template <typename Number> KILN_FUNCTION constexpr Number kiln_max(Number a, Number b)
{
    return a < b ? b : a;
}

template <typename Integer> KILN_FUNCTION constexpr Integer kiln_ceil_div(Integer a, Integer b)
{
    return (a + b - 1) / b;
}

#endif
