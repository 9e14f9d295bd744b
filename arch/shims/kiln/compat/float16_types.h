/* The part of float16.h that defines the scalar and pair types, with CUDA's conversions. */

struct alignas(2) KILN_F16_RAW {
    unsigned short x;
};

struct alignas(4) KILN_F16X2_RAW {
    unsigned short x, y;
};

struct alignas(2) KILN_F16 {
    KILN_F16() = default;
    KILN_INLINE constexpr KILN_F16(const KILN_F16_RAW &raw) : __x(raw.x) {}
    KILN_INLINE operator KILN_F16_RAW() const { return {__x}; }
    KILN_INLINE operator KILN_F16_RAW() const volatile { return {__x}; }

    KILN_INLINE KILN_F16 &operator=(const KILN_F16_RAW &raw)
    {
        __x = raw.x;
        return *this;
    }

    KILN_INLINE volatile KILN_F16 &operator=(const KILN_F16_RAW &raw) volatile
    {
        __x = raw.x;
        return *this;
    }

#ifdef KILN_F16_CONVERTS
#define KILN_FROM(Number)                                                        \
    KILN_INLINE KILN_F16(Number number)                                          \
        : __x(kiln_cuda::bits_of(                                                \
              kiln_cuda::narrow<kiln_cuda::Round::rn, KILN_F16_NATIVE>(number))) \
    {                                                                            \
    }                                                                            \
    KILN_INLINE KILN_F16 &operator=(Number number)                               \
    {                                                                            \
        return *this = KILN_F16(number);                                         \
    }
#define KILN_TO(Integer)                                                           \
    KILN_INLINE operator Integer() const                                           \
    {                                                                              \
        return kiln_cuda::to_integer<kiln_cuda::Round::rz, Integer>(float(*this)); \
    }
#define KILN_BOTH_WAYS(Integer) KILN_FROM(Integer) KILN_TO(Integer)

    KILN_INLINE operator float() const
    {
        return kiln_cuda::widened(kiln_cuda::from_bits<KILN_F16_NATIVE>(__x));
    }
    KILN_INLINE constexpr operator bool() const
    {
        return __x & 0x7fff;
    }
    KILN_FROM(float);
    KILN_FROM(double);
    KILN_TO(char);
    KILN_TO(signed char);
    KILN_TO(unsigned char);
    KILN_BOTH_WAYS(short);
    KILN_BOTH_WAYS(unsigned short);
    KILN_BOTH_WAYS(int);
    KILN_BOTH_WAYS(unsigned);
    KILN_BOTH_WAYS(long);
    KILN_BOTH_WAYS(unsigned long);
    KILN_BOTH_WAYS(long long);
    KILN_BOTH_WAYS(unsigned long long);

    /* Converts from the other 16-bit format. */
    template <class Other, class = typename Other::KilnNative>
    KILN_INLINE explicit KILN_F16(Other other)
        : KILN_F16(float(__builtin_bit_cast(typename Other::KilnNative, other)))
    {
    }

#undef KILN_FROM
#undef KILN_TO
#undef KILN_BOTH_WAYS
#endif

    using KilnNative = KILN_F16_NATIVE;

  protected:
    unsigned short __x;
};

#if HIP_VERSION_MAJOR < 7
/*
 * HIP's max(), fmax() and others use this trait on every argument. HIP's own definition fails to
 * compile for a class with several conversions.
 */
template <> struct __hip::__numeric_type<KILN_F16> {
    static constexpr bool value = false;
};
#endif

struct alignas(4) KILN_F16X2 {
    KILN_F16 x, y;

    KILN_F16X2() = default;
    KILN_INLINE constexpr KILN_F16X2(const KILN_F16 &low, const KILN_F16 &high) : x(low), y(high) {}
    KILN_INLINE KILN_F16X2(const KILN_F16X2_RAW &raw)
        : x(KILN_F16_RAW{raw.x}), y(KILN_F16_RAW{raw.y})
    {
    }
    KILN_INLINE operator KILN_F16X2_RAW() const
    {
        return __builtin_bit_cast(KILN_F16X2_RAW, *this);
    }
};
