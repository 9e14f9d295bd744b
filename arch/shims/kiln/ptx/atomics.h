/* PTX's atom and red. */
#ifndef KILN_PTX_ATOMICS_H
#define KILN_PTX_ATOMICS_H

#include <kiln/compat/float16_atomics.h>
#include <kiln/ptx/address.h>
#include <kiln/ptx/float_arithmetic.h>
#include <kiln/ptx/float_compare.h>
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

template <class Form, class Value> KILN_INLINE Value add_by_swapping(Value *address, Value value)
{
    return kiln_cuda::atomic_update(
        address, [=](Value old) { return floats::compute<Form, floats::Sum>(old, value); });
}

/*
 * Whether AMD's atomic sums keep denormals depends on the GPU and on the kernel's mode. That
 * matters only for a term below 2^-101: beside any other, a denormal is lost in rounding, and no
 * sum is one.
 */
template <class Value> KILN_INLINE bool may_meet_denormals(Value term)
{
    if constexpr (floats::is_pair<Value>)
        return may_meet_denormals(term.x) || may_meet_denormals(term.y);
    else
        return floats::magnitude_bits(term) < kiln_cuda::bits_of(Value(0x1p-101f));
}

/* PTX flushes denormal terms and sums in global memory, and keeps them in shared memory. */
template <class Form> KILN_INLINE f32 add_float(f32 *address, f32 value)
{
    bool is_shared = names_shared<Form> || (!has<Form, dot_global> && __isShared(address));
    if (KILN_RARELY(!is_shared && may_meet_denormals(value)))
        return add_by_swapping<Qualifiers<dot_ftz>>(address, value);
    if (KILN_RARELY(floats::hardware_flushes<f32>() && may_meet_denormals(value)))
        return add_by_swapping<Qualifiers<>>(address, value);
    return update_number<Form>(address, value);
}

/* Updates a 16-bit float or a pair of them. PTX keeps their denormals everywhere. */
template <class Form, class Value> KILN_INLINE Value update_halves(Value *address, Value value)
{
    using floats::Extreme;
    if constexpr (has<Form, dot_add>) {
        if (KILN_RARELY(floats::hardware_flushes<floats::Element<Value>>() &&
                        may_meet_denormals(value)))
            return add_by_swapping<Qualifiers<>>(address, value);
        return has<Form, dot_sys> ? kiln_cuda::atomic_add_system(address, value)
                                  : kiln_cuda::atomic_add(address, value);
    } else {
        constexpr Extreme which = has<Form, dot_min> ? Extreme::min : Extreme::max;
        return kiln_cuda::atomic_update(
            address, [=](Value old) { return floats::extreme<Qualifiers<>, which>(old, value); });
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
    if constexpr (sizeof(Value) == 2 && count > 1) {
        /* AMD has instructions for pairs of 16-bit floats, and none for single ones. */
        Packed<Value> pairs[count / 2], old_pairs[count / 2];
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
