/*
 * cuRAND's device API for XORWOW and Philox. Integers and uniform deviates have the same bits as on
 * NVIDIA. Normal deviates differ slightly, because the vendors' logarithms and sines do.
 */
#ifndef KILN_CURAND_KERNEL_H
#define KILN_CURAND_KERNEL_H

#include <curand.h>
#include <kiln/compat/generators.h>

typedef struct curandStateXORWOW : kiln_cuda::Xorwow {
} curandStateXORWOW_t, curandState_t, curandState;
typedef struct curandStatePhilox4_32_10 : kiln_cuda::Philox {
} curandStatePhilox4_32_10_t;

#define KILN_DRAW template <class State, class = decltype(&State::skip_sequences)> KILN_INLINE

KILN_DRAW void skipahead(unsigned long long count, State *state)
{
    state->skip(count);
}

KILN_DRAW void skipahead_sequence(unsigned long long count, State *state)
{
    state->skip_sequences(count);
}

KILN_DRAW void curand_init(unsigned long long seed, unsigned long long sequence,
                           unsigned long long offset, State *state)
{
    state->seed(seed);
    state->skip_sequences(sequence);
    state->skip(offset);
    state->has_float = state->has_double = false;
}

KILN_DRAW unsigned curand(State *state)
{
    return state->next();
}

/* Returns a number in (0, 1]. */
KILN_DRAW float curand_uniform(State *state)
{
    return state->next() * 0x1p-32f + 0x1p-33f;
}

namespace kiln_cuda
{
KILN_DRAW double uniform_of_two_words(State *state)
{
    unsigned long long low = state->next(), high = state->next();
    return (low ^ high << 21) * 0x1p-53 + 0x1p-54;
}
} // namespace kiln_cuda

KILN_SUPPLY double curand_uniform_double(curandStateXORWOW *state)
{
    return kiln_cuda::uniform_of_two_words(state);
}

KILN_SUPPLY double curand_uniform_double(curandStatePhilox4_32_10 *state)
{
    return (state->next() + 1.0) * 0x1p-32;
}

/* Draws two normal deviates by the Box-Muller transform. */
KILN_DRAW float2 curand_normal2(State *state)
{
    float radius = sqrtf(-2 * logf(curand_uniform(state))), half_turns = 2 * curand_uniform(state);
    return make_float2(radius * sinpif(half_turns), radius * cospif(half_turns));
}

KILN_DRAW double2 curand_normal2_double(State *state)
{
    double radius = sqrt(-2 * log(kiln_cuda::uniform_of_two_words(state)));
    double half_turns = 2 * kiln_cuda::uniform_of_two_words(state);
    return make_double2(radius * sinpi(half_turns), radius * cospi(half_turns));
}

#define KILN_NORMALS(Real, suffix, exponential)                                       \
    KILN_DRAW Real curand_normal##suffix(State *state)                                \
    {                                                                                 \
        state->has_##Real = !state->has_##Real;                                       \
        if (!state->has_##Real)                                                       \
            return state->spare_##Real;                                               \
        Real##2 pair = curand_normal2##suffix(state);                                 \
        state->spare_##Real = pair.y;                                                 \
        return pair.x;                                                                \
    }                                                                                 \
    KILN_DRAW Real curand_log_normal##suffix(State *state, Real mean, Real deviation) \
    {                                                                                 \
        return exponential(mean + deviation * curand_normal##suffix(state));          \
    }

KILN_NORMALS(float, , expf);
KILN_NORMALS(double, _double, exp);

/* The functions below use braces, whose elements are evaluated in order, unlike arguments. */
KILN_SUPPLY uint4 curand4(curandStatePhilox4_32_10 *state)
{
    return uint4{curand(state), curand(state), curand(state), curand(state)};
}

KILN_SUPPLY float4 curand_uniform4(curandStatePhilox4_32_10 *state)
{
    return float4{curand_uniform(state), curand_uniform(state), curand_uniform(state),
                  curand_uniform(state)};
}

KILN_SUPPLY double2 curand_uniform2_double(curandStatePhilox4_32_10 *state)
{
    return double2{kiln_cuda::uniform_of_two_words(state), kiln_cuda::uniform_of_two_words(state)};
}

KILN_SUPPLY float4 curand_normal4(curandStatePhilox4_32_10 *state)
{
    float2 first = curand_normal2(state), second = curand_normal2(state);
    return make_float4(first.x, first.y, second.x, second.y);
}

#undef KILN_DRAW
#undef KILN_NORMALS

#endif
