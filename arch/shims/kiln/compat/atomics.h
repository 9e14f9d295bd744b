/* The atomic functions that HIP lacks. */
#ifndef KILN_COMPAT_ATOMICS_H
#define KILN_COMPAT_ATOMICS_H

#include <kiln/compat/base.h>

namespace kiln_cuda
{
/* Replaces *address by update(*address), atomically across the system. Returns the old value. */
template <class Value, class Update> KILN_INLINE Value atomic_update(Value *address, Update update)
{
    Bits<Value> *word = (Bits<Value> *)address, old = __atomic_load_n(word, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(word, &old, bits_of<Value>(update(from_bits<Value>(old))),
                                        true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
    return from_bits<Value>(old);
}
} // namespace kiln_cuda

KILN_SUPPLY unsigned short atomicCAS(unsigned short *address, unsigned short expected,
                                     unsigned short value)
{
    __atomic_compare_exchange_n(address, &expected, value, false, __ATOMIC_RELAXED,
                                __ATOMIC_RELAXED);
    return expected;
}

KILN_SUPPLY unsigned atomicInc_system(unsigned *address, unsigned limit)
{
    return kiln_cuda::atomic_update(address,
                                    [=](unsigned old) { return old < limit ? old + 1 : 0; });
}

KILN_SUPPLY unsigned atomicDec_system(unsigned *address, unsigned limit)
{
    return kiln_cuda::atomic_update(
        address, [=](unsigned old) { return old - 1 < limit ? old - 1 : limit; });
}

/* As in CUDA, each element is updated atomically, but the vector as a whole is not. */
#define KILN_VECTOR_ATOMIC(name, Vector)                            \
    KILN_SUPPLY Vector name(Vector *address, Vector value)          \
    {                                                               \
        float *elements = (float *)&value;                          \
        for (unsigned i = 0; i < sizeof value / sizeof(float); i++) \
            elements[i] = name((float *)address + i, elements[i]);  \
        return value;                                               \
    }

KILN_VECTOR_ATOMIC(atomicAdd, float2);
KILN_VECTOR_ATOMIC(atomicAdd, float4);
KILN_VECTOR_ATOMIC(atomicAdd_system, float2);
KILN_VECTOR_ATOMIC(atomicAdd_system, float4);

#undef KILN_VECTOR_ATOMIC

/* The _block functions call the device-wide ones, which are atomic within a thread block too. */
#define KILN_BLOCK_ATOMIC(name)                                            \
    template <class Value, class... Operands>                              \
    KILN_OVERRIDE Value name##_block(Value *address, Operands... operands) \
    {                                                                      \
        return name(address, Value(operands)...);                          \
    }

KILN_BLOCK_ATOMIC(atomicAdd);
KILN_BLOCK_ATOMIC(atomicSub);
KILN_BLOCK_ATOMIC(atomicExch);
KILN_BLOCK_ATOMIC(atomicMin);
KILN_BLOCK_ATOMIC(atomicMax);
KILN_BLOCK_ATOMIC(atomicInc);
KILN_BLOCK_ATOMIC(atomicDec);
KILN_BLOCK_ATOMIC(atomicCAS);
KILN_BLOCK_ATOMIC(atomicAnd);
KILN_BLOCK_ATOMIC(atomicOr);
KILN_BLOCK_ATOMIC(atomicXor);

#undef KILN_BLOCK_ATOMIC

#endif
