/*
 * Defines the types of one, two and four values of an 8-bit format. <cuda_fp8.h> includes this file
 * once for each format, after defining KILN_FP8_FORMAT and the three types' names. The constructors
 * clamp to the format's finite range.
 */

struct KILN_FP8 {
    __nv_fp8_storage_t __x;

    KILN_FP8() = default;

    template <class Number, class = typename kiln_cuda::Enable<__is_arithmetic(Number), void>::Type>
    KILN_INLINE explicit KILN_FP8(Number x)
        : __x(kiln_cuda::encode_fp8(x, __NV_SATFINITE, KILN_FP8_FORMAT))
    {
    }

    KILN_INLINE explicit KILN_FP8(float x)
        : __x(kiln_cuda::encode_fp8(x, __NV_SATFINITE, KILN_FP8_FORMAT))
    {
    }
    KILN_INLINE explicit KILN_FP8(__half x) : KILN_FP8(kiln_cuda::fp8_source(x)) {}
    KILN_INLINE explicit KILN_FP8(__nv_bfloat16 x) : KILN_FP8(kiln_cuda::fp8_source(x)) {}

    KILN_INLINE explicit operator float() const
    {
        return kiln_cuda::decode_fp8(__x, KILN_FP8_FORMAT);
    }
    KILN_INLINE explicit operator double() const { return float(*this); }
    KILN_INLINE explicit operator __half() const { return __float2half(float(*this)); }
    KILN_INLINE explicit operator __nv_bfloat16() const { return __float2bfloat16(float(*this)); }
    KILN_INLINE explicit operator bool() const { return __x & 0x7f; }

    template <class Integer, class = typename kiln_cuda::Enable<__is_integral(Integer), void>::Type>
    KILN_INLINE explicit operator Integer() const
    {
        return kiln_cuda::to_integer<kiln_cuda::Round::rz, Integer>(float(*this));
    }
};

#define KILN_ENCODE(pair) kiln_cuda::encode_fp8x2(pair, __NV_SATFINITE, KILN_FP8_FORMAT)

struct KILN_FP8X2 {
    __nv_fp8x2_storage_t __x;

    KILN_FP8X2() = default;
    KILN_INLINE explicit KILN_FP8X2(float2 x) : __x(KILN_ENCODE(x)) {}
    KILN_INLINE explicit KILN_FP8X2(double2 x) : __x(KILN_ENCODE(x)) {}
    KILN_INLINE explicit KILN_FP8X2(__half2 x) : __x(KILN_ENCODE(x)) {}
    KILN_INLINE explicit KILN_FP8X2(__nv_bfloat162 x) : __x(KILN_ENCODE(x)) {}

    KILN_INLINE explicit operator __half2() const
    {
        return kiln_cuda::decode_fp8x2(__x, KILN_FP8_FORMAT);
    }
    KILN_INLINE explicit operator float2() const { return __half22float2(operator __half2()); }
};

struct KILN_FP8X4 {
    __nv_fp8x4_storage_t __x;

    KILN_FP8X4() = default;
    KILN_INLINE explicit KILN_FP8X4(float4 x)
        : __x(pack(make_float2(x.x, x.y), make_float2(x.z, x.w)))
    {
    }
    KILN_INLINE explicit KILN_FP8X4(double4 x)
        : __x(pack(make_double2(x.x, x.y), make_double2(x.z, x.w)))
    {
    }
    KILN_INLINE explicit KILN_FP8X4(__half2 low, __half2 high) : __x(pack(low, high)) {}
    KILN_INLINE explicit KILN_FP8X4(__nv_bfloat162 low, __nv_bfloat162 high) : __x(pack(low, high))
    {
    }

    KILN_INLINE explicit operator float4() const
    {
        float2 low = __half22float2(kiln_cuda::decode_fp8x2(__x, KILN_FP8_FORMAT));
        float2 high = __half22float2(kiln_cuda::decode_fp8x2(__x >> 16, KILN_FP8_FORMAT));
        return make_float4(low.x, low.y, high.x, high.y);
    }

  private:
    template <class Pair> static KILN_INLINE unsigned pack(Pair low, Pair high)
    {
        return KILN_ENCODE(low) | KILN_ENCODE(high) << 16;
    }
};

#undef KILN_ENCODE
#undef KILN_FP8_FORMAT
#undef KILN_FP8
#undef KILN_FP8X2
#undef KILN_FP8X4
