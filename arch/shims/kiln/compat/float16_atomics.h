/*
 * Atomic sums of 16-bit floats, in global or shared memory. As on NVIDIA, they round to nearest
 * even and keep subnormals. Each is relaxed, and returns the old value.
 */
#ifndef KILN_COMPAT_FLOAT16_ATOMICS_H
#define KILN_COMPAT_FLOAT16_ATOMICS_H

#include <kiln/compat/atomics.h>
#include <kiln/compat/float16_native.h>

namespace kiln_cuda
{

/* Adds a scalar or a pair, atomically across the whole system. */
template <class Value> KILN_INLINE Value atomic_add_system(Value *address, Value value)
{
    return atomic_update(address, [=](Value old) { return unfused_sum(old, value); });
}

/*
 * Adds a scalar or a pair, atomically among the threads of this GPU.
 *
 * The GPUs that have these two builtins also carry them out in the host's fine-grained memory.
 * gfx90a has an instruction for halves, but it does nothing there, so it is not used. A scalar
 * could be added as a pair with -0, but that would change a neighbour that looks like a NaN.
 */
template <class Value> KILN_INLINE Value atomic_add(Value *address, Value value)
{
#if __has_builtin(__builtin_amdgcn_flat_atomic_fadd_v2f16) && !defined(KILN_HOST_PASS)
    if constexpr (__is_same(Value, Packed<_Float16>))
        return __builtin_amdgcn_flat_atomic_fadd_v2f16(address, value);
    if constexpr (__is_same(Value, Packed<__bf16>))
        return __builtin_bit_cast(
            Value, __builtin_amdgcn_flat_atomic_fadd_v2bf16(
                       (Packed<short> *)address, __builtin_bit_cast(Packed<short>, value)));
#endif
    return atomic_add_system(address, value);
}

} // namespace kiln_cuda

#endif
