/* The scan within a warp that CUB and cooperative groups share. */
#ifndef KILN_COMPAT_LANE_SCANS_H
#define KILN_COMPAT_LANE_SCANS_H

#include <kiln/compat/lanes.h>

namespace kiln_cuda
{

/*
 * Computes the prefix sums of integers in segments of 16 or 32 lanes. Their order does not matter,
 * so each row sums by itself, and needs no test of the lane.
 */
template <class Integer> KILN_INLINE Integer prefix_sums(Integer value, unsigned width)
{
    using Sum = Bits<decltype(+value)>;
    Sum sum = value;
    sum += move_words(sum, [](int word) KILN_LAMBDA { return shift_row<-1>(word); });
    sum += move_words(sum, [](int word) KILN_LAMBDA { return shift_row<-2>(word); });
    sum += move_words(sum, [](int word) KILN_LAMBDA { return shift_row<-4>(word); });
    sum += move_words(sum, [](int word) KILN_LAMBDA { return shift_row<-8>(word); });
    if (width == 32)
        sum += move_words(sum, [](int word) KILN_LAMBDA { return end_of_even_row(word); });
    return sum;
}

/*
 * Scans segments of `width` lanes in NVIDIA's order. `combine` takes the value from below first.
 * `adds` says that it is a plain sum.
 */
template <int width, bool adds, class Value, class Combine>
KILN_INLINE Value scan_segment(Value value, Combine combine)
{
    if constexpr (adds && __is_integral(Value) && sizeof(Value) <= 8 &&
                  (width == 16 || width == 32))
        return prefix_sums(value, width);
#pragma unroll
    for (unsigned step = 1; step < width; step *= 2) {
        Value below = shuffle_up(value, step, width);
        if (is_in_segment_part(step, width, width))
            value = combine(below, value);
    }
    return value;
}

} // namespace kiln_cuda

#endif
