/*
 * A warp's matrix products, on the GPU's matrix unit if it has one. PTX's mma and nvcuda::wmma are
 * both built on them. All 32 lanes of a warp must make each call together.
 *
 * product<Left, Right, blocks, depth>(a, b) multiplies fragments in NVIDIA's layout, which
 * <kiln/mma/fragments.h> describes.
 *
 * If KILN_MMA_TILE is defined, there is also a faster product for tiles of 16 x 16 x 16, whose
 * operands are loaded in the layout that suits the unit:
 *
 *   tile_elements                       How many elements of a row or a column a lane holds.
 *   tile_columns                        How many columns it holds. It holds one row.
 *   tile_row()                          The row of its elements of the left operand.
 *   tile_column(i)                      The column of its element i of the right operand.
 *   tile_k(i)                           The k of element i, in either operand.
 *   tile_product<Element, words>(a, b)  The sums of columns 0 to 7 and then those of 8 to 15, each
 *                                       in NVIDIA's layout.
 */
#ifndef KILN_MMA_PRODUCT_H
#define KILN_MMA_PRODUCT_H

#include <kiln/mma/fragments.h>

#if !defined(KILN_HOST_PASS) && __has_builtin(__builtin_amdgcn_mfma_f32_16x16x4f32)
#include <kiln/mma/cdna.h>

/* These are the targets for which <kiln/matrix/amdgcn.h> finds WMMA, and its reasons apply. */
#elif !defined(KILN_HOST_PASS) && __has_builtin(__builtin_amdgcn_ballot_w32) &&               \
    (defined(__GFX11__) && __has_builtin(__builtin_amdgcn_wmma_f32_16x16x16_f16_w32) ||       \
     defined(__GFX12__) && __has_builtin(__builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12) && \
         !__has_builtin(__builtin_amdgcn_wmma_f32_16x16x32_f16))
#include <kiln/mma/rdna.h>

#else
namespace kiln_mma
{

template <class Left, class Right, int blocks, int depth>
KILN_INLINE Sums<Left, 2 * blocks> product(Words<blocks * depth> a, Words<depth> b)
{
    return add_by_shuffles<blocks, depth>(a, b, Sums<Left, 2 * blocks>(0), Dot<Left, Right>());
}

} // namespace kiln_mma
#endif

namespace kiln_mma
{

/* Adds a product to an accumulator. A product is never -0, so adding a zero can be left out. */
template <int count>
KILN_INLINE Vector<float, count> accumulate(Vector<float, count> c, Vector<float, count> sums, bool)
{
    bool is_zero = !__builtin_reduce_or(copy_bytes<Words<count>>(c));
    return kiln_cuda::is_certain(is_zero) ? sums : in_turn(c + sums);
}

/* A product of bytes cannot overflow, so only this sum can saturate. */
template <int count>
KILN_INLINE Vector<int, count> accumulate(Vector<int, count> c, Vector<int, count> sums,
                                          bool saturates)
{
    if (saturates)
        return __builtin_elementwise_add_sat(c, sums);
    Words<count> total = copy_bytes<Words<count>>(c) + copy_bytes<Words<count>>(sums);
    return copy_bytes<Vector<int, count>>(in_turn(total));
}

/* Returns a * b + c. NVIDIA ignores the last 13 bits of a tf32, even if they make it a NaN. */
template <class Left, class Right, int blocks, int depth>
KILN_INLINE Sums<Left, 2 * blocks> multiply_add(Words<blocks * depth> a, Words<depth> b,
                                                Sums<Left, 2 * blocks> c, bool saturates)
{
    constexpr unsigned kept = __is_same(Left, float) ? ~0x1fffu : ~0u;
    return accumulate<2 * blocks>(c, product<Left, Right, blocks, depth>(a & kept, b & kept),
                                  saturates);
}

/* Adds the product of two doubles to a sum, with one rounding. */
template <kiln_cuda::Round mode> struct DoubleDot {
    KILN_INLINE double operator()(double a, double b, double sum) const
    {
        if constexpr (mode == kiln_cuda::Round::rn)
            return __builtin_fma(a, b, sum);
        else
            return kiln_cuda::multiply_add<mode>(a, b, sum);
    }
};

} // namespace kiln_mma

#endif
