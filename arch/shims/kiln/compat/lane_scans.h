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
    sum += shift_row<-1>(sum);
    sum += shift_row<-2>(sum);
    sum += shift_row<-4>(sum);
    sum += shift_row<-8>(sum);
    if (width == 32)
        sum += end_of_even_row(sum);
    return sum;
}

/*
 * Scans segments of `width` lanes in NVIDIA's order. `combine` takes the value from below first.
 * `adds` says that it is a plain sum.
 */
template <int width, bool adds, int step = 1, class Value, class Combine>
KILN_INLINE Value scan_segment(Value value, Combine combine)
{
    if constexpr (step == width) {
        return value;
    } else if constexpr (adds && __is_integral(Value) && sizeof(Value) <= 8 &&
                         (width == 16 || width == 32)) {
        return prefix_sums(value, width);
    } else {
        Value below = shift_lanes<-1>(value, step, width);
        if (is_in_segment_part(step, width, width))
            value = combine(below, value);
        return scan_segment<width, adds, 2 * step>(value, combine);
    }
}

} // namespace kiln_cuda

#endif
