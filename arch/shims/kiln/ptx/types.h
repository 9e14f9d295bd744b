/* PTX's types, under PTX's names. arch/ptx/types.c has their widths. */
#ifndef KILN_PTX_TYPES_H
#define KILN_PTX_TYPES_H

#include <kiln/compat/base.h>

namespace kiln_ptx
{

using pred = bool;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using s8 = signed char;
using s16 = short;
using s32 = int;
using s64 = long long;
using b8 = u8;
using b16 = u16;
using b32 = u32;
using b64 = u64;
using b128 = unsigned __int128;
using f16 = _Float16;
using bf16 = __bf16;
using f32 = float;
using f64 = double;

/* Element 0 of a pair is in the register's low bits. */
using kiln_cuda::Packed;
using u16x2 = Packed<u16>;
using s16x2 = Packed<s16>;
using f16x2 = Packed<f16>;
using bf16x2 = Packed<bf16>;
using f32x2 = Packed<f32>;

/* The compiler has no arithmetic on these formats, so they are only bits. */
enum class tf32 : u32 {};
enum class e4m3x2 : u16 {};
enum class e5m2x2 : u16 {};
enum class e2m3x2 : u16 {};
enum class e3m2x2 : u16 {};
enum class ue8m0x2 : u16 {};
enum class e2m1x2 : u8 {};

} // namespace kiln_ptx

#endif
