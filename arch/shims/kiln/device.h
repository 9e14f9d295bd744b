/* Kiln's portable device header: one kernel source for AMD and NVIDIA, at 32 or 64 lanes.
 *
 * It stands on the compilers' builtins alone, so it needs no other header and clashes with none.
 *
 *   <kiln/scalar.h>         integer types, KILN_FUNCTION, unfused arithmetic
 *   <kiln/device/vendor.h>  ids, barriers, LDS, ballots, approximations: what each vendor supplies
 *   <kiln/device/vector.h>  f16 and bf16, 16-byte loads and stores
 *   <kiln/device/reduce.h>  shuffles, and reductions over a wave or a block */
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
