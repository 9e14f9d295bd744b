/*
 * PTX's ldmatrix, stmatrix and movmatrix, on matrices of 8 x 8 elements of 16 bits. A lane holds
 * word lane % 4 of row lane / 4. In memory, lane 8 * i + r gives the address of row r of matrix i.
 */
#ifndef KILN_PTX_MATRIX_MOVES_H
#define KILN_PTX_MATRIX_MOVES_H

#include <kiln/compat/lanes.h>
#include <kiln/ptx/address.h>

namespace kiln_ptx
{

struct dot_trans;

/*
 * A matrix is transposed in two steps. Its squares of 2 x 2 elements trade places, which moves
 * whole words, and then each square is transposed. This is the lane whose word moves to the caller.
 */
KILN_INLINE u32 lane_across_diagonal()
{
    u32 lane = kiln_cuda::lane<32>();
    return lane % 4 * 8 + (lane & 4) + lane / 8;
}

KILN_INLINE u32 transpose_squares(u32 word)
{
    constexpr u32 low_halves = 0x05040100, high_halves = 0x03020706;
    u32 other_row = kiln_cuda::shuffle_xor<32>(word, 4, 32);
    return __builtin_amdgcn_perm(other_row, word,
                                 kiln_cuda::lane<32>() & 4 ? high_halves : low_halves);
}

KILN_INLINE u32 transpose_matrix(u32 word)
{
    return transpose_squares(kiln_cuda::read_lane<32>(word, lane_across_diagonal()));
}

/* A generic address must point to shared memory too, and its low 32 bits are the offset in LDS. */
template <class Form> KILN_INLINE auto *matrix_word(u32 address, u32 matrix)
{
    u32 place = has<Form, dot_trans> ? lane_across_diagonal() : kiln_cuda::lane<32>();
    u32 row = kiln_cuda::read_lane<32>(address, 8 * matrix + place / 4);
    return pointer_to<Qualifiers<dot_shared>, u32>(row + place % 4 * 4);
}

template <class Form, int count> KILN_INLINE void load_matrices(u32 (&words)[count], u64 address)
{
#pragma unroll
    for (int i = 0; i < count; i++) {
        u32 word = *matrix_word<Form>(address, i);
        words[i] = has<Form, dot_trans> ? transpose_squares(word) : word;
    }
}

template <class Form, int count>
KILN_INLINE void store_matrices(u64 address, const u32 (&words)[count])
{
#pragma unroll
    for (int i = 0; i < count; i++)
        *matrix_word<Form>(address, i) =
            has<Form, dot_trans> ? transpose_squares(words[i]) : words[i];
    kiln_cuda::sync_warp();
}

} // namespace kiln_ptx

#endif
