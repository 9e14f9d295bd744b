/* What the translation of a PTX statement needs besides its instructions. See arch/ptx/function.c.
 */
#ifndef KILN_PTX_STATEMENT_H
#define KILN_PTX_STATEMENT_H

#include <kiln/compat/lanes.h>
#include <kiln/ptx/form.h>
#include <kiln/ptx/refusal.h>

namespace kiln_ptx
{

/* ---- Registers, which are unsigned integers or predicates ---- */

template <class Type> struct BitsOf : kiln_cuda::Unsigned<sizeof(Type)> {
};
template <> struct BitsOf<b128> : kiln_cuda::Identity<b128> {
};

template <class Type, class Register> KILN_INLINE Type from_register(Register value)
{
    if constexpr (__is_integral(Type))
        return Type(value);
    else
        return __builtin_bit_cast(Type, typename BitsOf<Type>::Type(value));
}

template <class Register, class Type> KILN_INLINE Register to_register(Type value)
{
    if constexpr (__is_integral(Type))
        return Register(value);
    else
        return __builtin_bit_cast(typename BitsOf<Type>::Type, value);
}

/* ---- The statement's operands ---- */

KILN_PTX_REFUSAL("an operand's size is not the one that its constraint implies") void wrong_size();

template <class Register, class Operand> KILN_INLINE Register load_operand(Operand operand)
{
    if constexpr (sizeof(Operand) == sizeof(Register))
        return __builtin_bit_cast(Register, operand);
    else if constexpr (__is_empty(Operand)) /* HIP's warpSize is such an object. */
        return int(operand);
    else
        return wrong_size(), 0;
}

template <class Register> KILN_INLINE Register load_operand(decltype(nullptr))
{
    return 0;
}

template <class Operand, class Register>
KILN_INLINE void store_operand(Operand &operand, Register value)
{
    if constexpr (sizeof(Operand) == sizeof(Register))
        operand = __builtin_bit_cast(__remove_cv(Operand), value);
    else
        wrong_size();
}

/* nvcc writes a constant into the text as a signed number, whatever its type. */
template <class Operand> KILN_INLINE s64 load_constant(Operand operand)
{
    constexpr int unused_bits = 64 - 8 * sizeof(Operand);
    return s64(u64(operand) << unused_bits) >> unused_bits;
}

KILN_INLINE void clobber_memory()
{
    __asm__ volatile("" ::: "memory");
}

/* ---- Special registers. A warp of PTX's has 32 lanes, in both dialects. ---- */

namespace special
{
KILN_INLINE u32 lane()
{
    return kiln_cuda::lane_in_wave() % 32;
}

KILN_INLINE u32 warp()
{
    return ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) / 32;
}
} // namespace special

/* ---- The call. Its macro expands after the user's, so the names in it are unlikely ones. ---- */

/* Returns the FNV-1a hash of a text without its white space. */
constexpr u64 kiln_digest(const char *text)
{
    u64 hash = 0xcbf29ce484222325;
    for (; *text; text++) {
        if (*text != ' ' && (*text < '\t' || *text > '\r'))
            hash = (hash ^ u8(*text)) * 0x100000001b3;
    }
    return hash;
}

template <bool value> constexpr bool kiln_constant = value;

KILN_PTX_REFUSAL("an operand holds another asm statement, or a macro that names itself, as "
                 "after '#define x (x + 1)'; copy its value to a variable first")
void expands_twice();

} // namespace kiln_ptx

#define KILN_PTX_QUOTE(...) #__VA_ARGS__
#define KILN_PTX_DIGEST(...) kiln_ptx::kiln_digest(KILN_PTX_QUOTE(__VA_ARGS__))

/*
 * Calls a translation with `arguments`, which were copied from the preprocessor's output, and so
 * are now expanded for a second time. The digests of that output prove that this changes nothing,
 * and that the statement in the last arguments is the one that was translated.
 */
#define KILN_PTX_CALL(function, arguments, arguments_digest, statement_digest, ...) \
    kiln_ptx::kiln_constant<KILN_PTX_DIGEST arguments == arguments_digest &&        \
                            KILN_PTX_DIGEST(__VA_ARGS__) == statement_digest>       \
        ? kiln_ptx::function arguments                                              \
        : kiln_ptx::expands_twice()

#endif
