/* PTX's loads, stores and asynchronous copies. */
#ifndef KILN_PTX_MEMORY_H
#define KILN_PTX_MEMORY_H

#include <kiln/compat/warp_widths.h>
#include <kiln/ptx/address.h>
#include <kiln/ptx/ordering.h>
#include <kiln/ptx/statement.h>

namespace kiln_ptx
{

struct dot_cg;
struct dot_cs;
struct dot_cv;
struct dot_lu;
struct dot_mmio;
struct dot_volatile;
struct dot_wt;

/* Type moves that many bytes at once. PTX aligns every access to its whole size. */
template <int bytes, bool is_wide = (bytes > 8)> struct Chunk : kiln_cuda::Unsigned<bytes> {
};
template <int bytes> struct Chunk<bytes, true> {
    using Type = u32 __attribute__((ext_vector_type(bytes / 4)));
};

/* Sources use ld.cg to see the stores of other thread blocks, so it counts as relaxed. */
template <class Form> constexpr bool loads_atomically = has<Form, dot_relaxed, dot_acquire, dot_cg>;
template <class Form> constexpr bool stores_atomically = has<Form, dot_relaxed, dot_release>;

/*
 * The compiler has no atomic access of more than 8 bytes. A volatile one takes its place, since it
 * goes past the caches as an atomic one of the widest scope does.
 */
template <class Form, class Value> KILN_INLINE Value load_relaxed(u64 address)
{
    constexpr bool is_volatile = has<Form, dot_volatile, dot_mmio, dot_cv>;
    if constexpr (is_volatile || (loads_atomically<Form> && sizeof(Value) > 8))
        return *pointer_to<Form, volatile Value>(address);
    else if constexpr (loads_atomically<Form>)
        return __hip_atomic_load((Value *)pointer_to<Form, Value>(address), __ATOMIC_RELAXED,
                                 scope_of<Form>);
    else if constexpr (has<Form, dot_cs, dot_lu>)
        return __builtin_nontemporal_load(pointer_to<Form, Value>(address));
    else
        return *pointer_to<Form, Value>(address);
}

template <class Form, class Value> KILN_INLINE void store_relaxed(u64 address, Value value)
{
    constexpr bool is_volatile = has<Form, dot_volatile, dot_mmio, dot_wt>;
    if constexpr (is_volatile || (stores_atomically<Form> && sizeof(Value) > 8))
        *pointer_to<Form, volatile Value>(address) = value;
    else if constexpr (stores_atomically<Form>)
        __hip_atomic_store((Value *)pointer_to<Form, Value>(address), value, __ATOMIC_RELAXED,
                           scope_of<Form>);
    else if constexpr (has<Form, dot_cs>)
        __builtin_nontemporal_store(value, pointer_to<Form, Value>(address));
    else
        *pointer_to<Form, Value>(address) = value;
}

template <class Form, class Elements> KILN_INLINE void load(Elements &elements, u64 address)
{
    auto chunk = load_relaxed<Form, typename Chunk<sizeof elements>::Type>(address);
    fence_after_access<Form>();
    __builtin_memcpy(&elements, &chunk, sizeof elements);
}

template <class Form, class Elements> KILN_INLINE void store(u64 address, const Elements &elements)
{
    fence_before_access<Form>();
    store_relaxed<Form>(address,
                        kiln_cuda::copy_bytes<typename Chunk<sizeof elements>::Type>(elements));
}

/*
 * NVIDIA's addresses in .const fit in 32 bits, and AMD's do not. The test leaves room for the
 * offset that was added to a 32-bit register.
 */
KILN_INLINE u64 constant_address(u64 address)
{
    if (!__builtin_constant_p(address) && kiln_cuda::is_certain(s64(address) >> 40 == 0))
        KILN_PTX_REFUSE("an address in .const needs 64 bits on AMD");
    return address;
}

/* Copies the first `source_bytes` from global to shared memory, and fills up with zeros. */
template <int bytes> KILN_INLINE void copy_chunk(u64 to, u64 from, u32 source_bytes)
{
    using Shared = Qualifiers<dot_shared>;
    using Global = Qualifiers<dot_global>;
    using Value = typename Chunk<bytes>::Type;

    Value chunk = {};
    if (source_bytes >= bytes)
        chunk = *pointer_to<Global, Value>(from);
    *pointer_to<Shared, Value>(to) = chunk;

    /* Most sources choose between all and nothing, and then the optimiser removes this loop. */
#pragma clang loop unroll(disable) vectorize(disable)
    for (u32 i = 0; i < source_bytes % bytes; i++)
        pointer_to<Shared, u8>(to)[i] = pointer_to<Global, u8>(from)[i];
}

/* This is cp.async, which completes at once. `bytes` is a constant. */
KILN_INLINE void copy_to_shared(u64 to, u64 from, u32 bytes, u32 source_bytes)
{
    if (bytes == 4)
        copy_chunk<4>(to, from, source_bytes);
    else if (bytes == 8)
        copy_chunk<8>(to, from, source_bytes);
    else if (bytes == 16)
        copy_chunk<16>(to, from, source_bytes);
    else if (__builtin_constant_p(bytes))
        KILN_PTX_REFUSE("cp.async copies 4, 8 or 16 bytes");
    else
        __builtin_trap();
}

} // namespace kiln_ptx

#endif
