/* warpSize, and the warp functions without a mask, for the cuda dialect's 32 lanes. */
#ifndef KILN_COMPAT_WARP_LEGACY_H
#define KILN_COMPAT_WARP_LEGACY_H

#include <kiln/compat/warp.h>

constexpr int warpSize = kiln_cuda::warp_size;

#define KILN_UNMASKED_SHUFFLE(name)                                                  \
    template <class Value>                                                           \
    KILN_OVERRIDE kiln_cuda::Promoted<Value> name(Value value, unsigned operand,     \
                                                  int width = warpSize, KILN_CALLER) \
    {                                                                                \
        return name##_sync(~0u, value, operand, width, caller);                      \
    }

KILN_UNMASKED_SHUFFLE(__shfl);
KILN_UNMASKED_SHUFFLE(__shfl_up);
KILN_UNMASKED_SHUFFLE(__shfl_down);
KILN_UNMASKED_SHUFFLE(__shfl_xor);

#undef KILN_UNMASKED_SHUFFLE

KILN_SUPPLY int __any(int predicate)
{
    return __any_sync(~0u, predicate);
}

KILN_SUPPLY int __all(int predicate)
{
    return __all_sync(~0u, predicate);
}

/*
 * NVIDIA dropped __ballot with Volta. A source that calls it for a later GPU was therefore written
 * for HIP, and expects 64 bits where a wave has 64 lanes.
 */
KILN_SUPPLY unsigned __ballot(int predicate, KILN_CALLER)
{
    constexpr bool is_for_hip = KILN_CUDA_ARCH >= 700 && kiln_cuda::wave_size == 64;
    kiln_cuda::refuse_if<kiln_cuda::Record::needs_64_lanes>(is_for_hip, caller);
    return __ballot_sync(~0u, predicate);
}

#endif
