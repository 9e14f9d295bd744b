/* PTX's `cvt` to and from pairs of the floats of 8, 6 and 4 bits. */
#ifndef KILN_PTX_MINIFLOATS_H
#define KILN_PTX_MINIFLOATS_H

#include <kiln/compat/minifloat.h>
#include <kiln/ptx/float_form.h>

namespace kiln_ptx::floats
{

using kiln_cuda::Minifloat;

template <class Codes>
constexpr Minifloat format_of = __is_same(Codes, e4m3x2)   ? Minifloat::e4m3
                                : __is_same(Codes, e5m2x2) ? Minifloat::e5m2
                                : __is_same(Codes, e2m3x2) ? Minifloat::e2m3
                                : __is_same(Codes, e3m2x2) ? Minifloat::e3m2
                                : __is_same(Codes, e2m1x2) ? Minifloat::e2m1
                                                           : Minifloat::e8m0;

template <class Form, class Codes> KILN_INLINE Codes encode(f32 upper, f32 lower)
{
    if (has<Form, dot_relu>) {
        upper = upper <= 0 ? 0 : upper;
        lower = lower <= 0 ? 0 : lower;
    }
    return Codes(kiln_cuda::encode_minifloat_pair(lower, upper, format_of<Codes>, rounding<Form>,
                                                  has<Form, dot_satfinite>));
}

template <class Form, class Codes, class Halves> KILN_INLINE Codes encode(Halves a)
{
    return encode<Form, Codes>(operand(a.y), operand(a.x));
}

template <class Form, class Halves, class Codes> KILN_INLINE Halves decode(Codes a)
{
    Halves pair;
    if constexpr (__is_same(Halves, f16x2)) {
        pair = kiln_cuda::minifloat_pair_to_halves(u32(a), format_of<Codes>);
    } else {
        f32x2 wide = kiln_cuda::minifloat_pair_to_floats(u32(a), format_of<Codes>);
        pair = kiln_cuda::exactly<bf16x2>(wide);
    }
    return clamped<Form>(pair);
}

} // namespace kiln_ptx::floats

#endif
