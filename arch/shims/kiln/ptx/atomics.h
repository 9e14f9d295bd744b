/* PTX's atom and red. */
#ifndef KILN_PTX_ATOMICS_H
#define KILN_PTX_ATOMICS_H

#include <kiln/compat/float16_atomics.h>
#include <kiln/ptx/address.h>
#include <kiln/ptx/ordering.h>

/*
 * Newer compilers assume that an atomic is not in the host's or another GPU's memory, and choose
 * instructions that fail there. Like HIP's own functions, these withdraw that assumption for floats
 * and for the system's scope.
 */
#if __has_extension(clang_atomic_attributes)
#define KILN_IN_ANY_MEMORY [[clang::atomic(fine_grained_memory, remote_memory)]]
#else
#define KILN_IN_ANY_MEMORY
#endif

namespace kiln_ptx
{

struct dot_add;
struct dot_and;
struct dot_dec;
struct dot_exch;
struct dot_inc;
struct dot_max;
struct dot_min;
struct dot_or;
struct dot_xor;

/* Returns the result of the builtin for the form's operation. */
#define KILN_RETURN_BUILTIN(address, value)                                              \
    if constexpr (has<Form, dot_add>)                                                    \
        return __hip_atomic_fetch_add(address, value, __ATOMIC_RELAXED, scope_of<Form>); \
    else if constexpr (has<Form, dot_and>)                                               \
        return __hip_atomic_fetch_and(address, value, __ATOMIC_RELAXED, scope_of<Form>); \
    else if constexpr (has<Form, dot_or>)                                                \
        return __hip_atomic_fetch_or(address, value, __ATOMIC_RELAXED, scope_of<Form>);  \
    else if constexpr (has<Form, dot_xor>)                                               \
        return __hip_atomic_fetch_xor(address, value, __ATOMIC_RELAXED, scope_of<Form>); \
    else if constexpr (has<Form, dot_min>)                                               \
        return __hip_atomic_fetch_min(address, value, __ATOMIC_RELAXED, scope_of<Form>); \
    else if constexpr (has<Form, dot_max>)                                               \
        return __hip_atomic_fetch_max(address, value, __ATOMIC_RELAXED, scope_of<Form>); \
    else                                                                                 \
        return __hip_atomic_exchange(address, value, __ATOMIC_RELAXED, scope_of<Form>)

template <class Form, class Value> KILN_INLINE Value update_number(Value *address, Value value)
{
    constexpr bool is_system = has<Form, dot_sys>;
    if constexpr (has<Form, dot_inc>) {
        return is_system ? atomicInc_system(address, value) : atomicInc(address, value);
    } else if constexpr (has<Form, dot_dec>) {
        return is_system ? atomicDec_system(address, value) : atomicDec(address, value);
    } else if constexpr (is_system || __is_floating_point(Value)) {
        KILN_IN_ANY_MEMORY
        {
            KILN_RETURN_BUILTIN(address, value);
        }
    } else {
        KILN_RETURN_BUILTIN(address, value);
    }
}

#undef KILN_RETURN_BUILTIN
#undef KILN_IN_ANY_MEMORY

KILN_INLINE f32 without_subnormal(f32 x)
{
    u32 bits = kiln_cuda::bits_of(x);
    return kiln_cuda::from_bits<f32>(bits & 0x7f800000 ? bits : bits & 0x80000000);
}

/*
 * In global memory, PTX flushes the subnormal terms and sums of atom.add.f32, and most AMD GPUs do
 * not. If the value is at least 2^-101, a subnormal term is lost in rounding and no sum can be
 * subnormal, so only smaller values need the slow way.
 */
template <class Form> KILN_INLINE f32 add_float(f32 *address, f32 value)
{
    bool is_tiny = (kiln_cuda::bits_of(value) & 0x7fffffff) < kiln_cuda::bits_of(0x1p-101f);
    if (__builtin_expect(!is_tiny || names_shared<Form> || __isShared(address), true))
        return update_number<Form>(address, value);
    auto add = [=](u32 old) {
        f32 sum = without_subnormal(kiln_cuda::from_bits<f32>(old)) + without_subnormal(value);
        return kiln_cuda::bits_of(without_subnormal(sum));
    };
    return kiln_cuda::from_bits<f32>(kiln_cuda::atomic_update((u32 *)address, add));
}

/*
 * The minimum or maximum of 16-bit floats. A NaN loses to a number, and -0 is less than +0. It is
 * worked out on the bits, so that it keeps subnormals whatever the kernel's mode is.
 */
template <class Form, class Half> KILN_INLINE u16 half_extreme(u16 a, u16 b)
{
    u16 infinity = kiln_cuda::bits_of(Half(__builtin_inff()));
    auto is_nan = [=](u16 x) { return (x & 0x7fff) > infinity; };
    auto rank = [](u16 x) { return s16(x & 0x8000 ? x ^ 0x7fff : x); };
    if (is_nan(a) || is_nan(b))
        return !is_nan(a) ? a : !is_nan(b) ? b : 0x7fff;
    return (rank(a) < rank(b)) == has<Form, dot_min> ? a : b;
}

template <class Form, class Half> KILN_INLINE Half update_halves(Half *address, Half value)
{
    if constexpr (has<Form, dot_add> && has<Form, dot_sys>) {
        return kiln_cuda::atomic_add_system(address, value);
    } else if constexpr (has<Form, dot_add>) {
        return kiln_cuda::atomic_add(address, value);
    } else if constexpr (sizeof(Half) == 2) {
        auto pick = [=](u16 old) {
            return half_extreme<Form, Half>(old, kiln_cuda::bits_of(value));
        };
        return kiln_cuda::from_bits<Half>(kiln_cuda::atomic_update((u16 *)address, pick));
    } else {
        using Element = decltype(Half()[0] + Half()[0]);
        return Half{update_halves<Form, Element>((Element *)address, value[0]),
                    update_halves<Form, Element>((Element *)address + 1, value[1])};
    }
}

template <class Form, class Value> KILN_INLINE Value update_relaxed(Value *address, Value value)
{
    if constexpr (__is_same(Value, f32))
        return add_float<Form>(address, value);
    else if constexpr (__is_integral(Value) || __is_same(Value, f64))
        return update_number<Form>(address, value);
    else
        return update_halves<Form>(address, value);
}

/* Each element of a vector is updated atomically, but not the vector as a whole. */
template <class Form, class Value, int count>
KILN_INLINE void update_atomically(Value (&old)[count], u64 address, const Value (&values)[count])
{
    if constexpr (sizeof(Value) == 2 && count > 1 && has<Form, dot_add>) {
        /* AMD has instructions for pairs, and none for one 16-bit float. */
        Pair<Value> pairs[count / 2], old_pairs[count / 2];
        __builtin_memcpy(pairs, values, sizeof pairs);
        update_atomically<Form>(old_pairs, address, pairs);
        __builtin_memcpy(old, old_pairs, sizeof old);
    } else {
        Value *elements = (Value *)pointer_to<Form, Value>(address);
        fence_before_access<Form>();
#pragma unroll
        for (int i = 0; i < count; i++)
            old[i] = update_relaxed<Form>(elements + i, values[i]);
        fence_after_access<Form>();
    }
}

template <class Form, class Value, int count>
KILN_INLINE void update_atomically(u64 address, const Value (&values)[count])
{
    Value unused[count];
    update_atomically<Form>(unused, address, values);
}

template <class Form, class Word>
KILN_INLINE Word compare_and_swap(u64 address, Word expected, Word value)
{
    fence_before_access<Form>();
    __hip_atomic_compare_exchange_strong((Word *)pointer_to<Form, Word>(address), &expected, value,
                                         __ATOMIC_RELAXED, __ATOMIC_RELAXED, scope_of<Form>);
    fence_after_access<Form>();
    return expected;
}

} // namespace kiln_ptx

#endif
