/* Computes the mean and variance of values piece by piece, without cancellation at a large mean. */
#ifndef KILN_GROUP_NORM_MOMENTS_H
#define KILN_GROUP_NORM_MOMENTS_H

#include <kiln/device.h>

struct alignas(16) moments {
    float count;
    float mean;
    float squares; /* The sum of the squared distances from the mean. */
};

/* Merges the moments of two sets of values by Chan's formula. Either set may be empty. */
KILN_FUNCTION moments moments_merge(moments a, moments b)
{
    const float count = a.count + b.count;
    const float part = a.count == 0.0F ? 1.0F : b.count * kiln_rcp_approx(count);
    const float gap = b.mean - a.mean;
    return {count, a.mean + gap * part, a.squares + b.squares + gap * (gap * (a.count * part))};
}

KILN_FUNCTION float moments_rstd(moments all, float eps)
{
    return kiln_rsqrt_approx(all.squares * kiln_rcp_approx(all.count) + eps);
}

template <int Threads> KILN_FUNCTION moments moments_of_block(moments mine)
{
    return kiln_block_reduce<Threads>(mine,
                                      [](moments a, moments b) { return moments_merge(a, b); });
}

/*
 * Sums the values' distances from a pivot, which is one of the values. The pivot counts towards the
 * variance too, so over a few dozen values the final subtraction loses a few bits at worst.
 */
struct pivoted_sums {
    float pivot;
    float sum;
    float squares;

    KILN_METHOD void add(float x)
    {
        const float distance = x - pivot;
        sum += distance;
        squares = kiln_fma(distance, distance, squares);
    }

    KILN_METHOD moments finish(float count) const
    {
        const float offset = sum * kiln_rcp_approx(kiln_fmax(count, 1.0F));
        return {count, count > 0.0F ? pivot + offset : 0.0F, squares - sum * offset};
    }
};

#endif
