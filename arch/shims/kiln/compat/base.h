/* The macros with which the shims declare functions, and the few type traits that they share. */
#ifndef KILN_COMPAT_BASE_H
#define KILN_COMPAT_BASE_H

/*
 * Only device code is ever emitted, so every shim can be declared for the host too, even one that
 * uses device builtins.
 */
#define KILN_INLINE __host__ __device__ inline __attribute__((always_inline))

/*
 * Declares a function that replaces HIP's of the same signature. This works because clang prefers
 * an overload that has enable_if.
 */
#define KILN_OVERRIDE KILN_INLINE __attribute__((enable_if(true, "")))

/*
 * Declares a function that HIP may lack. As a template it costs no compile time until it is called,
 * and a plain function of the same signature, be that HIP's or the source's own, wins over it.
 */
#define KILN_SUPPLY template <class = void> KILN_OVERRIDE

/* Declares a library's host function so that it takes any arguments. Host code is never run. */
#define KILN_HOST_CALL(Result, name)                                           \
    template <class... Named, class... Arguments> Result name(Arguments &&...) \
    {                                                                          \
        __builtin_trap();                                                      \
    }

namespace kiln_cuda
{

template <class Value> struct Identity {
    using Type = Value;
};

/* A parameter of this type converts its argument to Value, and takes no part in deducing Value. */
template <class Value> using Converted = typename Identity<Value>::Type;

template <bool condition, class Value> struct Enable {
};
template <class Value> struct Enable<true, Value> : Identity<Value> {
};

template <bool condition, class Then, class Else> struct Choose : Identity<Else> {
};
template <class Then, class Else> struct Choose<true, Then, Else> : Identity<Then> {
};

template <int bytes> struct Unsigned;
template <> struct Unsigned<1> : Identity<unsigned char> {
};
template <> struct Unsigned<2> : Identity<unsigned short> {
};
template <> struct Unsigned<4> : Identity<unsigned> {
};
template <> struct Unsigned<8> : Identity<unsigned long long> {
};

template <class Value> using Bits = typename Unsigned<sizeof(Value)>::Type;

template <class Value> KILN_INLINE Bits<Value> bits_of(Value value)
{
    return __builtin_bit_cast(Bits<Value>, value);
}

template <class Value> KILN_INLINE Value from_bits(Bits<Value> bits)
{
    return __builtin_bit_cast(Value, bits);
}

/* Works like a bit cast, but also accepts HIP's classes with hand-written copy constructors. */
template <class To, class From> KILN_INLINE To copy_bytes(const From &from)
{
    To to;
    __builtin_memcpy((void *)&to, &from, sizeof(To));
    return to;
}

template <class Value> KILN_INLINE constexpr Value lesser(Value a, Value b)
{
    return b < a ? b : a;
}

template <class Value> KILN_INLINE constexpr Value greater(Value a, Value b)
{
    return a < b ? b : a;
}

template <class Integer> struct Limits {
    static constexpr bool is_signed = Integer(-1) < 0;
    static constexpr Integer highest = Integer(Bits<Integer>(-1) >> is_signed);
    static constexpr Integer lowest = Integer(~highest);
};

} // namespace kiln_cuda

#endif
