/* The rule of promotion.h, for types that are known when a variant is compiled. */
#ifndef KILN_TEMPLATES_PROMOTION_STATIC_H
#define KILN_TEMPLATES_PROMOTION_STATIC_H

#include <kiln/device.h>
#include <kiln/eager.h>

/* Gives the enum kiln_type that a parameter names: TYPE_CODE(DTYPE) is KILN_TYPE_F16 for f16. */
#define TYPE_CODE(name) type_code(KILN_TYPE(name)())

KILN_FUNCTION int type_code(kiln_f32)
{
    return KILN_TYPE_F32;
}

KILN_FUNCTION int type_code(kiln_f16)
{
    return KILN_TYPE_F16;
}

KILN_FUNCTION int type_code(kiln_bf16)
{
    return KILN_TYPE_BF16;
}

template <typename A, typename B> struct promotion {
    typedef kiln_f32 type;
};

template <typename A> struct promotion<A, A> {
    typedef A type;
};

template <typename A, typename B> using promoted = typename promotion<A, B>::type;

/* The type that a norm gives: its input's, or f32 under autocast. */
template <bool Autocast, typename Input> struct norm_result {
    typedef Input type;
};

template <typename Input> struct norm_result<true, Input> {
    typedef kiln_f32 type;
};

/* Converts a vector to a type that holds all of its values: its own, or f32. */
template <typename To, typename From, int Count>
KILN_FUNCTION kiln_vector<To, Count> vector_widen(kiln_vector<From, Count> vector)
{
    if constexpr (sizeof(To) == sizeof(From)) {
        return vector;
    } else {
        float values[Count];
        KILN_UNROLL
        for (int i = 0; i < Count; i++)
            values[i] = vector[i];
        return kiln_pack<To>(values);
    }
}

/* Returns a * b + c, with the product and the sum each rounded to its promoted type. */
template <typename A, typename B, typename C, int Count>
KILN_FUNCTION auto vector_mul_add(kiln_vector<A, Count> a, kiln_vector<B, Count> b,
                                  kiln_vector<C, Count> c)
{
    typedef promoted<A, B> product;
    typedef promoted<product, C> sum;
    const auto scaled = kiln_mul(vector_widen<product>(a), vector_widen<product>(b));
    return kiln_add(vector_widen<sum>(scaled), vector_widen<sum>(c));
}

#endif
