/* The macros with which the shims declare functions, and the few type traits that they share. */
#ifndef KILN_COMPAT_BASE_H
#define KILN_COMPAT_BASE_H

/* The release of CUDA whose API the shims follow. */
#define KILN_CUDA_VERSION 12060

/* The pass is noted here because <kiln/before_source.h> may undefine the compiler's own macro. */
#if defined(KILN_HOST_RUNS) && !defined(__HIP_DEVICE_COMPILE__)
#define KILN_HOST_PASS
#ifndef KILN_HOST_WAVE_SIZE
#define KILN_HOST_WAVE_SIZE 64
#endif
#endif

/* ROCm's ports of libcu++ and Thrust have the names of some shims, which then give way to them. */
#ifdef KILN_HOST_RUNS
#if defined(KILN_DIALECT_HIP) && __has_include(<hip/std/type_traits>)
#define KILN_USES_LIBHIPCXX
#endif
#if __has_include(<thrust/rocthrust_version.hpp>)
#define KILN_USES_ROCTHRUST
#endif
#endif

/*
 * Every shim can be declared for the host too, even one that uses device builtins. If the host's
 * code really calls such a one, clang reports that as an error.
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

/* Replaces a function on the device only, so that host code still gets the C library's. */
#ifdef KILN_HOST_RUNS
#define KILN_DEVICE_OVERRIDE __device__ inline __attribute__((always_inline, enable_if(true, "")))
#else
#define KILN_DEVICE_OVERRIDE KILN_OVERRIDE
#endif

/*
 * Declares a host function that the source's own version wins over. It is static because its body
 * may depend on the dialect, which can differ between the files of one program.
 */
#define KILN_HOST_SUPPLY template <class = void> static inline

/*
 * Defines a host function that cannot work on AMD, so that it takes any arguments, converts to any
 * pointer to a function with its result, and host code parses. An object that calls it refers to an
 * undefined symbol that ends with `full_name`. The daemon looks for such symbols, and refuses the
 * object.
 */
#define KILN_UNSUPPORTED_CALL(specifier, Result, name, full_name)                                \
    template <class... Named, class... Arguments> specifier Result name(Arguments...)            \
    {                                                                                            \
        Result kiln_unsupported_call_##full_name() __asm__("kiln_unsupported_call_" #full_name); \
        return kiln_unsupported_call_##full_name();                                              \
    }

/* Defines a host function that only gives a hint, so that it does nothing and returns zero. */
#define KILN_IGNORED_CALL(Result, name)                        \
    template <class... Arguments> Result name(Arguments &&...) \
    {                                                          \
        return {};                                             \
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

/* Two numbers that the compiler treats as one value, so that it can use packed instructions. */
template <class Element> using Packed = Element __attribute__((ext_vector_type(2)));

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
