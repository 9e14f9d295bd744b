/*
 * Declares the atomic functions for only the types that CUDA has. HIP has more, such as atomicMax
 * for a float, and those would clash with the ones that CUDA sources define for themselves.
 */
#ifndef KILN_COMPAT_CUDA_ATOMICS_H
#define KILN_COMPAT_CUDA_ATOMICS_H

#include <kiln/compat/base.h>

/* Word is the type that HIP's function takes. */
#define KILN_UPDATE(name, Value, Word)                           \
    __device__ inline Value name(Value *address, Value value)    \
    {                                                            \
        return kiln_hidden_##name((Word *)address, (Word)value); \
    }
#define KILN_SWAP(name, Value, Word)                                             \
    __device__ inline Value name(Value *address, Value expected, Value value)    \
    {                                                                            \
        return kiln_hidden_##name((Word *)address, (Word)expected, (Word)value); \
    }
#define KILN_FOR_INTEGERS(define, name) \
    define(name, int, int);             \
    define(name, unsigned, unsigned);   \
    define(name, unsigned long long, unsigned long long)
#define KILN_ALSO_SIGNED(name, Word)      \
    KILN_FOR_INTEGERS(KILN_UPDATE, name); \
    KILN_UPDATE(name, long long, Word)

/*
 * atomicAdd for doubles is a template, so that a source's own version wins over it. Sources from
 * before Pascal define one.
 */
#define KILN_ATOMICS(scope)                                                \
    KILN_FOR_INTEGERS(KILN_UPDATE, atomicAdd##scope);                      \
    KILN_UPDATE(atomicAdd##scope, float, float);                           \
    template <class = void> KILN_UPDATE(atomicAdd##scope, double, double); \
    KILN_UPDATE(atomicSub##scope, int, int);                               \
    KILN_UPDATE(atomicSub##scope, unsigned, unsigned);                     \
    KILN_FOR_INTEGERS(KILN_UPDATE, atomicExch##scope);                     \
    KILN_UPDATE(atomicExch##scope, float, float);                          \
    KILN_FOR_INTEGERS(KILN_SWAP, atomicCAS##scope);                        \
    KILN_ALSO_SIGNED(atomicMin##scope, long long);                         \
    KILN_ALSO_SIGNED(atomicMax##scope, long long);                         \
    KILN_ALSO_SIGNED(atomicAnd##scope, unsigned long long);                \
    KILN_ALSO_SIGNED(atomicOr##scope, unsigned long long);                 \
    KILN_ALSO_SIGNED(atomicXor##scope, unsigned long long)

KILN_ATOMICS();
KILN_ATOMICS(_system);

#undef KILN_UPDATE
#undef KILN_SWAP
#undef KILN_FOR_INTEGERS
#undef KILN_ALSO_SIGNED
#undef KILN_ATOMICS

#endif
