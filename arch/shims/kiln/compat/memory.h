/* CUDA's loads and stores with a cache hint, and its functions on address spaces. */
#ifndef KILN_COMPAT_MEMORY_H
#define KILN_COMPAT_MEMORY_H

#include <kiln/compat/base.h>

namespace kiln_cuda
{

/* Type is a vector of integers of Value's size, since the builtins with a hint take no classes. */
template <class Value> struct Raw {
    static_assert((sizeof(Value) & (sizeof(Value) - 1)) == 0, "the size must be a power of two");
    using Unit = typename Unsigned<lesser<int>(sizeof(Value), 4)>::Type;
    typedef Unit Vector __attribute__((ext_vector_type(sizeof(Value) / sizeof(Unit))));
    typedef Vector Type __attribute__((aligned(alignof(Value)), may_alias));
};

} // namespace kiln_cuda

#define KILN_LOAD(name, access)                                           \
    template <class Value> KILN_OVERRIDE Value name(const Value *address) \
    {                                                                     \
        using Raw = typename kiln_cuda::Raw<Value>::Type;                 \
        return kiln_cuda::copy_bytes<Value>(Raw(access));                 \
    }
#define KILN_STORE(name, access)                                               \
    template <class Value>                                                     \
    KILN_OVERRIDE void name(Value *address, kiln_cuda::Converted<Value> value) \
    {                                                                          \
        using Raw = typename kiln_cuda::Raw<Value>::Type;                      \
        Raw raw = kiln_cuda::copy_bytes<Raw>(value);                           \
        access;                                                                \
    }

/*
 * Sources use __ldcg and __ldcv to see the stores of other thread blocks, so those two must bypass
 * the L1 cache, as a volatile load does.
 */
KILN_LOAD(__ldg, *(const Raw *)address);
KILN_LOAD(__ldca, *(const Raw *)address);
KILN_LOAD(__ldcg, *(const volatile Raw *)address);
KILN_LOAD(__ldcv, *(const volatile Raw *)address);
KILN_LOAD(__ldcs, __builtin_nontemporal_load((const Raw *)address));
KILN_LOAD(__ldlu, __builtin_nontemporal_load((const Raw *)address));
KILN_STORE(__stwb, *(Raw *)address = raw);
KILN_STORE(__stcg, *(Raw *)address = raw);
KILN_STORE(__stwt, *(volatile Raw *)address = raw);
KILN_STORE(__stcs, __builtin_nontemporal_store(raw, (Raw *)address));

#undef KILN_LOAD
#undef KILN_STORE

#define KILN_ADDRESS_SPACE(name, number)                                             \
    KILN_SUPPLY size_t __cvta_generic_to_##name(const void *address)                 \
    {                                                                                \
        return (size_t)(const __attribute__((address_space(number))) void *)address; \
    }                                                                                \
    KILN_SUPPLY void *__cvta_##name##_to_generic(size_t offset)                      \
    {                                                                                \
        return (void *)(__attribute__((address_space(number))) void *)offset;        \
    }

KILN_ADDRESS_SPACE(global, 1);
KILN_ADDRESS_SPACE(shared, 3);
KILN_ADDRESS_SPACE(constant, 4);
KILN_ADDRESS_SPACE(local, 5);

#undef KILN_ADDRESS_SPACE

__device__ inline unsigned __isShared(const void *address)
{
    return __builtin_amdgcn_is_shared((const __attribute__((address_space(0))) void *)address);
}

__device__ inline unsigned __isLocal(const void *address)
{
    return __builtin_amdgcn_is_private((const __attribute__((address_space(0))) void *)address);
}

__device__ inline unsigned __isGlobal(const void *address)
{
    return !__isShared(address) && !__isLocal(address);
}

#endif
