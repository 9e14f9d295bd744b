/*
 * Defines the types of one, two and four values of a small float format. <cuda_fp8.h>, <cuda_fp6.h>
 * and <cuda_fp4.h> include this file once for each format, after defining:
 *
 *   KILN_MINI_FORMAT       The format's name, such as e4m3.
 *   KILN_MINI_NAME(count)  Makes a type's name. `count` is empty, x2 or x4.
 *
 * The constructors clamp to the format's finite range.
 */
#define KILN_FORMAT kiln_cuda::Minifloat::KILN_MINI_FORMAT
#define KILN_ONE KILN_MINI_NAME()
#define KILN_TWO KILN_MINI_NAME(x2)
#define KILN_FOUR KILN_MINI_NAME(x4)

struct KILN_ONE {
    unsigned char __x;

    KILN_ONE() = default;

    template <class Number, class = typename kiln_cuda::Enable<__is_arithmetic(Number), void>::Type>
    KILN_INLINE explicit KILN_ONE(Number x) : __x(kiln_cuda::encode_number(x, KILN_FORMAT))
    {
    }

    KILN_INLINE explicit KILN_ONE(float x) : __x(kiln_cuda::encode_number(x, KILN_FORMAT)) {}
    KILN_INLINE explicit KILN_ONE(__half x) : KILN_ONE(kiln_cuda::encodable(x)) {}
    KILN_INLINE explicit KILN_ONE(__nv_bfloat16 x) : KILN_ONE(kiln_cuda::encodable(x)) {}

    KILN_INLINE explicit operator float() const
    {
        return kiln_cuda::minifloat_to_float(__x, KILN_FORMAT);
    }
    KILN_INLINE explicit operator double() const
    {
        return kiln_cuda::decode_double(__x, KILN_FORMAT);
    }
    KILN_INLINE explicit operator __half() const
    {
        return kiln_cuda::decode_half(__x, KILN_FORMAT);
    }
    KILN_INLINE explicit operator __nv_bfloat16() const
    {
        return kiln_cuda::decode_bfloat162(__x, KILN_FORMAT).x;
    }
    KILN_INLINE explicit operator bool() const { return kiln_cuda::is_nonzero(__x, KILN_FORMAT); }

    template <class Integer, class = typename kiln_cuda::Enable<__is_integral(Integer), void>::Type>
    KILN_INLINE explicit operator Integer() const
    {
        return kiln_cuda::to_integer<kiln_cuda::Round::rz, Integer>(float(*this));
    }
};

struct KILN_TWO {
    kiln_cuda::Unsigned<kiln_cuda::pair_shift(KILN_FORMAT) / 4>::Type __x;

    KILN_TWO() = default;
    KILN_INLINE explicit KILN_TWO(float2 x) : __x(kiln_cuda::encode_pair(x, KILN_FORMAT)) {}
    KILN_INLINE explicit KILN_TWO(double2 x) : __x(kiln_cuda::encode_pair(x, KILN_FORMAT)) {}
    KILN_INLINE explicit KILN_TWO(__half2 x) : __x(kiln_cuda::encode_pair(x, KILN_FORMAT)) {}
    KILN_INLINE explicit KILN_TWO(__nv_bfloat162 x) : __x(kiln_cuda::encode_pair(x, KILN_FORMAT)) {}

    KILN_INLINE explicit operator __half2() const
    {
        return kiln_cuda::decode_half2(__x, KILN_FORMAT);
    }
    KILN_INLINE explicit operator __nv_bfloat162() const
    {
        return kiln_cuda::decode_bfloat162(__x, KILN_FORMAT);
    }
    KILN_INLINE explicit operator float2() const
    {
        auto pair = kiln_cuda::minifloat_pair_to_floats(__x, KILN_FORMAT);
        return make_float2(pair.x, pair.y);
    }
};

struct KILN_FOUR {
    kiln_cuda::Unsigned<2 * sizeof(KILN_TWO)>::Type __x;

    KILN_FOUR() = default;
    KILN_INLINE explicit KILN_FOUR(float4 x)
        : __x(pack(make_float2(x.x, x.y), make_float2(x.z, x.w)))
    {
    }
    KILN_INLINE explicit KILN_FOUR(double4 x)
        : __x(pack(make_double2(x.x, x.y), make_double2(x.z, x.w)))
    {
    }
    KILN_INLINE explicit KILN_FOUR(__half2 low, __half2 high) : __x(pack(low, high)) {}
    KILN_INLINE explicit KILN_FOUR(__nv_bfloat162 low, __nv_bfloat162 high) : __x(pack(low, high))
    {
    }

    KILN_INLINE explicit operator float4() const
    {
        auto low = kiln_cuda::minifloat_pair_to_floats(__x, KILN_FORMAT);
        auto high = kiln_cuda::minifloat_pair_to_floats(__x >> 8 * sizeof(KILN_TWO), KILN_FORMAT);
        return make_float4(low.x, low.y, high.x, high.y);
    }

  private:
    template <class Pair> static KILN_INLINE unsigned pack(Pair low, Pair high)
    {
        return KILN_TWO(low).__x | unsigned(KILN_TWO(high).__x) << 8 * sizeof(KILN_TWO);
    }
};

#undef KILN_FORMAT
#undef KILN_ONE
#undef KILN_TWO
#undef KILN_FOUR
#undef KILN_MINI_FORMAT
#undef KILN_MINI_NAME
