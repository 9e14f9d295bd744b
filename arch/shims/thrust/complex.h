/*
 * Thrust's complex numbers, which PyTorch's headers include. Kiln has no other part of Thrust, so
 * this file gives way to rocThrust's where that can be used.
 */
#ifdef KILN_USES_ROCTHRUST
#include_next <thrust/complex.h>
#elif !defined(KILN_THRUST_COMPLEX_H)
#define KILN_THRUST_COMPLEX_H

#include <cuda/std/complex>

namespace thrust
{
using cuda::std::complex;
using std::abs, std::arg, std::conj, std::norm, std::polar, std::proj;
using std::cos, std::sin, std::tan, std::acos, std::asin, std::atan;
using std::cosh, std::sinh, std::tanh, std::acosh, std::asinh, std::atanh;
using std::exp, std::log, std::log10, std::pow, std::sqrt;
} // namespace thrust

#endif
