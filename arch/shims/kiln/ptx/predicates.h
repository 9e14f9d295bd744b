/* Comparisons of integers, and the Boolean operations that PTX joins to a comparison. */
#ifndef KILN_PTX_PREDICATES_H
#define KILN_PTX_PREDICATES_H

#include <kiln/ptx/form.h>

namespace kiln_ptx
{

struct dot_and;
struct dot_eq;
struct dot_ge;
struct dot_gt;
struct dot_hi;
struct dot_hs;
struct dot_le;
struct dot_lo;
struct dot_ls;
struct dot_lt;
struct dot_ne;
struct dot_or;
struct dot_xor;

/* Joins `other` to a test by the form's .and, .or or .xor. Without one, it returns the test. */
template <class Form> KILN_INLINE bool combine(bool test, bool other)
{
    return has<Form, dot_and>   ? test & other
           : has<Form, dot_or>  ? test | other
           : has<Form, dot_xor> ? test ^ other
                                : test;
}

template <class Form, class Integer> KILN_INLINE bool compare_integers(Integer a, Integer b)
{
    return has<Form, dot_lt, dot_lo>   ? a < b
           : has<Form, dot_le, dot_ls> ? a <= b
           : has<Form, dot_gt, dot_hi> ? a > b
           : has<Form, dot_ge, dot_hs> ? a >= b
           : has<Form, dot_eq>         ? a == b
                                       : a != b;
}

/* The result of `set`. True is all ones in an integer, and 1.0 in a float. */
template <class Result> KILN_INLINE Result truth_as(bool truth)
{
    return truth ? Result(__is_integral(Result) ? -1 : 1) : Result(0);
}

} // namespace kiln_ptx

#endif
