/* The online softmax of one row, in base 2. A key's weight is 2^(score * scale - shift). */
#ifndef ATTENTION_SOFTMAX_H
#define ATTENTION_SOFTMAX_H

#include <kiln/device.h>

#include "args.h"

/* The scale in base 2. It is never zero, so that an infinite score can stand for a masked key. */
KILN_FUNCTION float softmax_scale(const attention_args &args)
{
    return args.scale == 0 ? 0x1p-126F : args.scale * ATTENTION_LOG2_E;
}

/* The score whose weight is zero. */
KILN_FUNCTION float softmax_masked(float scale)
{
    return scale > 0 ? -KILN_INFINITY : KILN_INFINITY;
}

struct softmax {
    float shift = ATTENTION_LOWEST;
    float sum = 0; /* Of this lane's weights. */

    /* Makes room for scaled scores up to `top`, and returns what the row's output shrinks by. */
    KILN_METHOD float raise(float top)
    {
        float raised = kiln_fmax(shift, top);
        float factor = kiln_exp2_approx(shift - raised);
        shift = raised;
        sum *= factor;
        return factor;
    }

    /* Whether an exponent may come from one fused multiply-add. The shift was rounded and the fused
     * product is not, so the shift must be small. */
    KILN_METHOD bool fuses() const { return shift * shift < 0x1p24F; }

    /* Whether unscaled scores up to `top` can take their weights with the shift as it is. Any shift
     * gives the same softmax, so it may lag while the weights stay well inside f16. */
    KILN_METHOD bool holds(float top, float scale) const
    {
        return (scale > 0) & fuses() & (kiln_fma(top, scale, -shift) <= 8.0F);
    }

    KILN_METHOD float weigh(float exponent)
    {
        float weight = kiln_exp2_approx(exponent);
        sum += weight;
        return weight;
    }
};

/* What normalizes a row, given the sum of all its weights. A row that sees no key is zero. */
KILN_FUNCTION float softmax_normalizer(float sum)
{
    return sum == 0 ? 0 : kiln_rcp_approx(sum);
}

#endif
