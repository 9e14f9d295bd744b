/*
 * Moves a value between lanes in a pattern that is known when compiling. Within a row of 16 lanes
 * that is DPP, which the compiler folds into the instruction that uses the value. Within 32 lanes
 * it is ds_swizzle, which needs no address. As with ds_bpermute, an inactive lane is read as 0.
 */
#ifndef KILN_COMPAT_DPP_H
#define KILN_COMPAT_DPP_H

#include <kiln/compat/base.h>

#define KILN_LAMBDA __attribute__((always_inline))

namespace kiln_cuda
{

constexpr unsigned row_size = 16;

/* Every GPU from RDNA 1 on has this builtin. Its DPP has row_xmask, but no control across rows. */
#if __has_builtin(__builtin_amdgcn_permlanex16)
constexpr bool dpp_crosses_rows = false;
#else
constexpr bool dpp_crosses_rows = true;
#endif

/* DPP's controls, under the ISA's names. A distance is added to those that start with row_. */
struct Dpp {
    static constexpr int row_shl = 0x100, row_shr = 0x110, row_ror = 0x120, row_xmask = 0x160;
    static constexpr int wave_shl_1 = 0x130, wave_shr_1 = 0x138, bcast_15 = 0x142;
    static constexpr int same_lane = 0xe4; /* This is quad_perm:[0,1,2,3]. */
};

/* Applies `move` to each 32-bit word of a value, from the byte `first` on. */
template <unsigned first = 0, class Value, class Move>
KILN_INLINE Value move_words(Value value, Move move)
{
    constexpr unsigned bytes = lesser<unsigned>(sizeof(Value) - first, 4);
    int word = 0;
    __builtin_memcpy(&word, (char *)&value + first, bytes);
    word = move(word);
    __builtin_memcpy((char *)&value + first, &word, bytes);
    if constexpr (first + bytes < sizeof(Value))
        return move_words<first + bytes>(value, move);
    return value;
}

/* The lanes that have no source read 0, and so do the rows whose bit is not in `rows`. */
template <int control, int rows = 0xf, class Value> KILN_INLINE Value dpp(Value value)
{
    return move_words(value, [](int word) KILN_LAMBDA {
        return __builtin_amdgcn_update_dpp(0, word, control, rows, 0xf, true);
    });
}

/* Among 32 lanes, each lane reads the lane `((its own & kept) | set) ^ flipped`. */
template <int kept, int set, int flipped = 0, class Value> KILN_INLINE Value swizzle(Value value)
{
    return move_words(value, [](int word) KILN_LAMBDA {
        return __builtin_amdgcn_ds_swizzle(word, kept | set << 5 | flipped << 10);
    });
}

/* Each lane reads the lane `its own ^ flip`, which is less than 32. */
template <int flip, class Value> KILN_INLINE Value flip_lanes(Value value)
{
    if constexpr (flip < 4)
        return dpp<Dpp::same_lane ^ flip * 0x55>(value);
    else if constexpr (flip == 8)
        return dpp<Dpp::row_ror + 8>(value);
    else if constexpr (flip < row_size && !dpp_crosses_rows)
        return dpp<Dpp::row_xmask + flip>(value);
    else
        return swizzle<31, 0, flip>(value);
}

/* Each lane reads the lane `its own + offset`, if that is in its own row. */
template <int offset, class Value> KILN_INLINE Value shift_row(Value value)
{
    return dpp<(offset > 0 ? Dpp::row_shl + offset : Dpp::row_shr - offset)>(value);
}

/* Each lane of an odd row reads the last lane of the row before. The even rows read 0. */
template <class Value> KILN_INLINE Value end_of_even_row(Value value)
{
    if constexpr (dpp_crosses_rows)
        return dpp<Dpp::bcast_15, 0xa>(value);
    else
        return dpp<Dpp::same_lane, 0xa>(swizzle<0, 15>(value));
}

} // namespace kiln_cuda

#endif
