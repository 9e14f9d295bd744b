/* The model's matrix instructions, found before the shipped header of this name. The shipped
 * layouts stand on them unchanged. MODEL_AMD_RUN, or else MODEL_PTX, chooses the hardware. */
#ifndef KILN_MATRIX_INSTRUCTIONS_H
#define KILN_MATRIX_INSTRUCTIONS_H

#include <kiln/device.h>

/* What every lane of the wave holds of a value, by lane. */
template <typename Value> const Value *model_lanes(const Value &own)
{
    return reinterpret_cast<const Value *>(model_wave_gather(&own, sizeof own));
}

/* Nearly all of the time goes here, and it reads only the model's own copies. */
__attribute__((no_sanitize("address", "alignment"))) inline float
model_dot(const float *a, const float *b, int count)
{
    float sum = 0;
    for (int i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

#if defined(MODEL_AMD_RUN)
#include "tests/templates/model/matrix_amd.h"
#elif defined(MODEL_PTX)
#include "tests/templates/model/matrix_ptx.h"
#include "tests/templates/model/matrix_wgmma.h"
#endif

#endif
