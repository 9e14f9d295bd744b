// Conversions between the float types, with every qualifier.
#include "float_blackwell.cuh"

#define CLAMPED(run, op, ...)          \
    run(op, __VA_ARGS__);              \
    run(op ".relu", __VA_ARGS__);      \
    run(op ".satfinite", __VA_ARGS__); \
    run(op ".relu.satfinite", __VA_ARGS__)
#define ALL_CLAMPED(run, ...)            \
    CLAMPED(run, "cvt.rn", __VA_ARGS__); \
    CLAMPED(run, "cvt.rz", __VA_ARGS__)
#define WITH_RELU(run, op, ...) \
    run(op, __VA_ARGS__);       \
    run(op ".relu", __VA_ARGS__)
#define TO_TF32(op, from) RUN(b32, op ".tf32.f32 %0, %1;", IN(from, 0))

#define FLOATS_TO_FP8(op, to) RUN(b16, op "." #to "x2.f32 %0, %1, %2;", IN(f32, 0), IN(f32, 1))
#define HALVES_TO_FP8(op, to) RUN(b16, op "." #to "x2.f16x2 %0, %1;", IN(f16x2, 0))
#define FP8_TO_HALVES(op, from) RUN(b32, op ".f16x2." #from "x2 %0, %1;", "h"(CODES_##from))
#define FP8(format)                                             \
    WITH_RELU(FLOATS_TO_FP8, "cvt.rn.satfinite", format);       \
    WITH_RELU(HALVES_TO_FP8, "cvt.rn.satfinite", format);       \
    WITH_RELU(FP8_TO_HALVES, "cvt.rn", format);                 \
    WITH_RELU(ENCODE, "cvt.rn.satfinite", format, b16, bf16x2); \
    WITH_RELU(DECODE, "cvt.rn", bf16x2, format, b16)
#define NARROWER(format, size)                                \
    WITH_RELU(ENCODE, "cvt.rn.satfinite", format, size, f32); \
    ENCODE("cvt.rn.satfinite", format, size, f16x2);          \
    ENCODE("cvt.rn.satfinite.relu", format, size, bf16x2);    \
    WITH_RELU(DECODE, "cvt.rn", f16x2, format, size);         \
    WITH_RELU(DECODE, "cvt.rn", bf16x2, format, size)
#define TO_SCALES(from)                           \
    ENCODE("cvt.rz", ue8m0, b16, from);           \
    ENCODE("cvt.rp", ue8m0, b16, from);           \
    ENCODE("cvt.rz.satfinite", ue8m0, b16, from); \
    ENCODE("cvt.rp.satfinite", ue8m0, b16, from)

static INLINE void exercise(Probe &p)
{
    Operands in(p);
    ROUNDINGS(CONVERT, "cvt", f32, f64);
    ROUNDINGS(CONVERT, "cvt.ftz", f32, f64);
    ROUNDINGS(CONVERT, "cvt", f16, f64);
    ROUNDINGS(CONVERT, "cvt", bf16, f64);
    ROUNDINGS(CONVERT, "cvt", f16, f32);
    ROUNDINGS(CONVERT, "cvt.ftz", f16, f32);
    ROUNDINGS(CONVERT, "cvt", bf16, f32);
    ROUNDINGS(CONVERT, "cvt.ftz", bf16, f32);
    ROUNDINGS(CONVERT, "cvt", f16, bf16);
    ROUNDINGS(CONVERT, "cvt", bf16, f16);
    CONVERT("cvt", f16, bf16);
    CONVERT("cvt", bf16, f16);
    CONVERT("cvt.rn.sat", f32, f64);
    CONVERT("cvt.rp.sat", f16, f64);
    CONVERT("cvt.rn.ftz.sat", f16, f32);

    CONVERT("cvt", f64, f16);
    CONVERT("cvt.sat", f64, f16);
    CONVERT("cvt", f64, bf16);
    ROUNDINGS(CONVERT, "cvt", f64, bf16);
    CONVERT("cvt.ftz", f64, f32);
    CONVERT("cvt.sat", f64, f32);
    CONVERT("cvt.ftz", f32, f16);
    CONVERT("cvt.sat", f32, f16);
    CONVERT("cvt.ftz", f32, bf16);
    ROUNDINGS(CONVERT, "cvt", f32, bf16);
    CONVERT("cvt", f16, f16);
    CONVERT("cvt.sat", f16, f16);
    CONVERT("cvt", bf16, bf16);
    CONVERT("cvt", f32, f32);
    CONVERT("cvt.ftz", f32, f32);
    CONVERT("cvt.sat", f32, f32);
    CONVERT("cvt", f64, f64);
    CONVERT("cvt.sat", f64, f64);

    ALL_CLAMPED(CONVERT, f16, f32);
    ALL_CLAMPED(CONVERT, bf16, f32);
    ALL_CLAMPED(CONVERT_TWO, f16x2);
    ALL_CLAMPED(CONVERT_TWO, bf16x2);
    WITH_RELU(TO_TF32, "cvt.rn", f32);
    WITH_RELU(TO_TF32, "cvt.rz", f32);
    WITH_RELU(TO_FINITE_TF32, "cvt.rn", f32);
    WITH_RELU(TO_FINITE_TF32, "cvt.rz", f32);
    TO_TF32("cvt.rna", f32);
    TO_TF32("cvt.rna.satfinite", f32);

    FP8(e4m3);
    FP8(e5m2);
    WITHOUT(NEAR_TIES, NARROWER(e2m3, b16));
    NARROWER(e3m2, b16);
    NARROWER(e2m1, b8);
    TO_SCALES(f32);
    TO_SCALES(bf16x2);
    DECODE("cvt.rn", bf16x2, ue8m0, b16);
}
