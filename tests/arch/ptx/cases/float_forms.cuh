// Operands of each of PTX's number types, and macros that run one instruction on them and note its
// result. Unless a case defines DENORMALS, no operand or result of a type with a float's range, or
// a double's, is a denormal.
//
// Nothing here computes with floats, so the words are the same with --use_fast_math.
#pragma once

#include "../../shims/values/probe.cuh"

typedef unsigned long long Wide;

// The digits end in a run of zeros or of ones, which makes ties at every place and their
// neighbours.
INLINE Wide draw_digits(Probe &p, int count)
{
    unsigned choice = p.random(), run = choice & 3 ? (choice >> 16) % (count + 1) : count;
    Wide high = p.random(), digits = choice & 12 ? high << 32 | p.random() : ~0ull;
    int nudge = choice & 16 ? (int)(choice >> 8) % 5 - 2 : 0;
    return ((run < 64 ? digits << run : 0) + nudge) & ~0ull >> (64 - count);
}

#ifdef DENORMALS
// Favours the exponents that give sums, products and quotients near the smallest normal number.
INLINE int draw_exponent(unsigned choice, int bias)
{
    int spread = choice >> 8 & 3, any = (choice >> 8) % (2 * bias + 2);
    int low = choice & 1 ? (choice & 2 ? 0 : spread) : any % 26;
    int special = choice & 2 ? 2 * bias + 1 - spread : bias > 127 ? bias - 152 + any % 29 : any;
    int middle = choice & 2 ? bias + 1 - spread : bias / 2 + 2 - spread;
    return choice & 4 ? low : choice & 1 ? special : middle;
}
#else
// Favours numbers near 1, and those near the limits of the integer types.
INLINE int draw_exponent(unsigned choice, int bias)
{
    int lowest = bias > 30 ? -30 : -bias, highest = bias > 127 ? 700 : bias > 15 ? 90 : bias;
    int any = lowest + (choice >> 8) % (highest - lowest + 1);
    int near_limit = (8 << (choice >> 8 & 3)) - (choice >> 10 & 3);
    int far = choice & 2 || near_limit > highest ? any : near_limit;
    return bias + (choice & 4 ? (choice & 1 ? any % 13 : any % 3) : far);
}
#endif

// Draws operand number `place` of an instruction. One in eight is a zero, an infinity or a NaN.
template <int exponent_bits, int digit_count> INLINE Wide draw_float(Probe &p, int place)
{
    constexpr int bias = (1 << (exponent_bits - 1)) - 1;
    unsigned choice = p.random();
    Wide digits = draw_digits(p, digit_count), unit = 1ull << digit_count;
    Wide special = choice & 1 ? 0 : (2 * bias + 1) * unit | (choice & 2 ? digits : 0);
    Wide magnitude = choice & 0x70 ? draw_exponent(choice, bias) * unit | digits : special;
#ifdef DENORMALS
    // The first warp scales numbers next to the smallest normal one by numbers next to 1.
    if (p.thread < 32)
        magnitude = place < 2 ? (place ? bias : 1) * unit + choice % 7 - 3 : choice & unit;
#endif
    return Wide(choice >> 7 & 1) << (exponent_bits + digit_count) | magnitude;
}

INLINE Wide draw_integer(Probe &p, int bits)
{
    unsigned choice = p.random();
    Wide magnitude = draw_digits(p, bits) >> (choice & 1 ? (choice >> 8) % bits : 0);
    return choice & 2 ? -magnitude : magnitude;
}

// Three operands of each type, in members that have PTX's names for the types.
struct Operands {
    float f32[3];
    double f64[3];
    unsigned short f16[3], bf16[3], b16[3], u16[3], s16[3], u8[3], s8[3];
    unsigned f16x2[3], bf16x2[3], b32[3], u32[3], s32[3];
    Wide f32x2[3], b64[3], u64[3], s64[3];
    unsigned truth;

    INLINE explicit Operands(Probe &p)
    {
#pragma unroll
        for (int i = 0; i < 3; i++) {
            f32x2[i] = draw_float<8, 23>(p, i);
            f32[i] = __uint_as_float(unsigned(f32x2[i]));
            f32x2[i] |= draw_float<8, 23>(p, i) << 32;
            f64[i] = __longlong_as_double(draw_float<11, 52>(p, i));
            f16[i] = draw_float<5, 10>(p, i);
            f16x2[i] = f16[i] | draw_float<5, 10>(p, i) << 16;
            bf16[i] = draw_float<8, 7>(p, i);
            bf16x2[i] = bf16[i] | draw_float<8, 7>(p, i) << 16;
            b16[i] = u16[i] = s16[i] = u8[i] = s8[i] = draw_integer(p, 16);
            b32[i] = u32[i] = s32[i] = draw_integer(p, 32);
            b64[i] = u64[i] = s64[i] = draw_integer(p, 64);
        }
        truth = p.random() & 1;
        // Some threads have operands that are equal, or that differ only in their signs.
        if (p.thread % 16 == 15) {
            f32[1] = __uint_as_float(__float_as_uint(f32[0]) ^ truth << 31);
            f64[1] = __longlong_as_double(__double_as_longlong(f64[0]) ^ Wide(truth) << 63);
            f16x2[1] = f16x2[0] ^ truth << 15;
            bf16x2[1] = bf16x2[0] ^ truth << 15;
            f16[1] = f16x2[1];
            bf16[1] = bf16x2[1];
            b16[1] = u16[1] = s16[1] = b16[0];
            b32[1] = u32[1] = s32[1] = b32[0];
            b64[1] = u64[1] = s64[1] = b64[0];
        }
    }
};

// The cases without denormals can also be run on tinygrad's emulator. It is wrong on a few operands
// of a few AMD instructions, so those operands are left to the cases with DENORMALS.
enum Spared {
    ZEROS = 1,        // It ignores their signs in a minimum, and gives them a fraction in frexp.
    NANS = 2,         // It does not pass over them in a packed minimum of halves.
    HUGE_NUMBERS = 4, // Its ldexp fails on the infinity that their product gives.
    NEAR_TIES = 8,    // It rounds to nearest by adding 0.5, which may round too, and loses a -0.
};

template <int exponent_bits, int digit_count> INLINE Wide without(int spared, Wide bits)
{
    constexpr int bias = (1 << (exponent_bits - 1)) - 1;
    constexpr Wide unit = 1ull << digit_count, sign = unit << exponent_bits;
    Wide magnitude = bits & (sign - 1);
    int exponent = int(magnitude >> digit_count) - bias;
    bool is_near_tie = exponent == digit_count || (~bits & (unit - 1)) == 0;
    bool is_spared = (spared & ZEROS && magnitude == 0) ||
                     (spared & NANS && magnitude > sign - unit) ||
                     (spared & HUGE_NUMBERS && exponent > bias / 2 - 1 && exponent <= bias) ||
                     (spared & NEAR_TIES && (is_near_tie || (bits & sign && exponent < 0)));
    return is_spared ? bias * unit + unit / 2 : bits & (2 * sign - 1);
}

INLINE Operands without(int spared, Operands in)
{
#ifndef DENORMALS
#pragma unroll
    for (int i = 0; i < 3; i++) {
        in.f32[i] = __uint_as_float(without<8, 23>(spared, __float_as_uint(in.f32[i])));
        in.f64[i] = __longlong_as_double(without<11, 52>(spared, __double_as_longlong(in.f64[i])));
        in.f16[i] = without<5, 10>(spared, in.f16[i]);
        in.f16x2[i] = in.f16[i] | without<5, 10>(spared, in.f16x2[i] >> 16) << 16;
        in.bf16[i] = without<8, 7>(spared, in.bf16[i]);
        in.bf16x2[i] = in.bf16[i] | without<8, 7>(spared, in.bf16x2[i] >> 16) << 16;
    }
#endif
    return in;
}

// Runs statements on operands that lack the kinds that `spared` names.
#define WITHOUT(spared, ...)                             \
    {                                                    \
        Operands rest = without(spared, in), &in = rest; \
        __VA_ARGS__;                                     \
    }

// Vendors differ in a NaN's sign and payload, so every NaN is noted as the same one.
INLINE unsigned one_nan(unsigned bits, unsigned infinity, unsigned nan)
{
    return (bits & nan) > infinity ? nan : bits;
}

INLINE unsigned one_nan_in_halves(unsigned bits, unsigned infinity)
{
    return one_nan(bits & 0xffff, infinity, 0x7fff) | one_nan(bits >> 16, infinity, 0x7fff) << 16;
}

INLINE Wide one_nan_in_floats(Wide bits)
{
    return one_nan(bits, 0x7f800000, 0x7fffffff) | Wide(one_nan(bits >> 32, 0x7f800000, 0x7fffffff))
                                                       << 32;
}

// For each type: the constraint of its register, and what is noted of a result.
#define TYPE_f32(pick, d) pick("f", d)
#define TYPE_f64(pick, d) pick("d", d)
#define TYPE_f32x2(pick, d) pick("l", one_nan_in_floats(d))
#define TYPE_f16(pick, d) pick("h", one_nan(d, 0x7c00, 0x7fff))
#define TYPE_bf16(pick, d) pick("h", one_nan(d, 0x7f80, 0x7fff))
#define TYPE_f16x2(pick, d) pick("r", one_nan_in_halves(d, 0x7c00))
#define TYPE_bf16x2(pick, d) pick("r", one_nan_in_halves(d, 0x7f80))
#define TYPE_b16(pick, d) pick("h", d)
#define TYPE_b32(pick, d) pick("r", d)
#define TYPE_b64(pick, d) pick("l", d)
#define TYPE_u8 TYPE_b16
#define TYPE_s8 TYPE_b16
#define TYPE_u16 TYPE_b16
#define TYPE_s16 TYPE_b16
#define TYPE_u32 TYPE_b32
#define TYPE_s32 TYPE_b32
#define TYPE_u64 TYPE_b64
#define TYPE_s64 TYPE_b64

#define CONSTRAINT(constraint, noted) constraint
#define NOTED(constraint, noted) noted
#define REGISTER(type) TYPE_##type(CONSTRAINT, )
#define IN(type, place) REGISTER(type)(in.type[place])

// Runs a statement whose result %0 has that type. It needs the Probe `p` and the Operands `in`.
#define RUN(type, text, ...)                             \
    {                                                    \
        auto d = in.type[0];                             \
        asm(text : "=" REGISTER(type)(d) : __VA_ARGS__); \
        p.note(TYPE_##type(NOTED, d));                   \
    }

#define UNARY(op, type) RUN(type, op "." #type " %0, %1;", IN(type, 0))
#define BINARY(op, type) RUN(type, op "." #type " %0, %1, %2;", IN(type, 0), IN(type, 1))
#define TERNARY(op, type) \
    RUN(type, op "." #type " %0, %1, %2, %3;", IN(type, 0), IN(type, 1), IN(type, 2))
#define CONVERT(op, to, from) RUN(to, op "." #to "." #from " %0, %1;", IN(from, 0))
#define CONVERT_TWO(op, to) RUN(to, op "." #to ".f32 %0, %1, %2;", IN(f32, 0), IN(f32, 1))

// Runs instructions that may read the predicate c and may set p and q, and notes those two.
#define TEST(text, type)                                                           \
    RUN(u32,                                                                       \
        "{ .reg .pred c, p, q; setp.ne.u32 c, %3, 0; setp.ne.u32 q, %3, %3; " text \
        "; selp.u32 %0, 1, 0, p; @q add.u32 %0, %0, 2; }",                         \
        IN(type, 0), IN(type, 1), "r"(in.truth))
#define SETP(op, type, results, last) TEST(op "." #type " " results ", %1, %2" last, type)
#define TESTP(op, type) TEST(op "." #type " p, %1", type)

// Runs an instruction of two sources, and then `last`, which may name the predicate c.
#define WITH_PREDICATE(op, to, from, last)                                                     \
    RUN(to, "{ .reg .pred c; setp.ne.u32 c, %3, 0; " op " %0, %1, %2" last "; }", IN(from, 0), \
        IN(from, 1), "r"(in.truth))
#define SET(op, to, from, last) WITH_PREDICATE(op "." #to "." #from, to, from, last)
#define SELP(type) WITH_PREDICATE("selp." #type, type, type, ", c")
#define SLCT(op, type, by) \
    RUN(type, op "." #type "." #by " %0, %1, %2, %3;", IN(type, 0), IN(type, 1), IN(by, 2))

// These note all the bits of a result, for the forms that give NVIDIA's NaN on AMD too.
#define BINARY_BITS(op, type, bits) RUN(bits, op "." #type " %0, %1, %2;", IN(type, 0), IN(type, 1))
#define TERNARY_BITS(op, type, bits) \
    RUN(bits, op "." #type " %0, %1, %2, %3;", IN(type, 0), IN(type, 1), IN(type, 2))

// Each of these repeats the macro `run`, with further qualifiers after `op`.
#define ROUNDINGS(run, op, ...) \
    run(op ".rn", __VA_ARGS__); \
    run(op ".rz", __VA_ARGS__); \
    run(op ".rm", __VA_ARGS__); \
    run(op ".rp", __VA_ARGS__)
#define INTEGER_ROUNDINGS(run, op, ...)              \
    WITHOUT(NEAR_TIES, run(op ".rni", __VA_ARGS__)); \
    run(op ".rzi", __VA_ARGS__);                     \
    run(op ".rmi", __VA_ARGS__);                     \
    run(op ".rpi", __VA_ARGS__)
