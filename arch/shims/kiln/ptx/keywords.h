/*
 * Turns each asm statement that follows into `KILN_ASSEMBLY_N(keyword, text and operands)`, where N
 * counts the statements. arch/ptx/translate.h says how those macros get their definitions.
 *
 * In `asm volatile(...)` it is `volatile` that has the parenthesis, so that is a macro too. The
 * `asm` before it then stays as kiln_asm, a constant with which the statement becomes an
 * expression.
 * `__asm` is the one spelling that can still be a keyword, for the statements that are not PTX.
 */
#ifndef KILN_PTX_KEYWORDS_H
#define KILN_PTX_KEYWORDS_H

constexpr bool kiln_asm = true;

#define KILN_NUMBERED_ASSEMBLY(number, ...) KILN_ASSEMBLY_##number(__VA_ARGS__)
#define KILN_NEXT_ASSEMBLY(number, ...) KILN_NUMBERED_ASSEMBLY(number, __VA_ARGS__)

#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wkeyword-macro"
#define asm kiln_asm
#define __asm__ kiln_asm
#define kiln_asm(...) __asm(__VA_ARGS__)
#define __asm(...) KILN_NEXT_ASSEMBLY(__COUNTER__, __asm, __VA_ARGS__)
#define volatile(...) KILN_NEXT_ASSEMBLY(__COUNTER__, volatile, __VA_ARGS__)
#define __volatile(...) KILN_NEXT_ASSEMBLY(__COUNTER__, __volatile, __VA_ARGS__)
#define __volatile__(...) KILN_NEXT_ASSEMBLY(__COUNTER__, __volatile__, __VA_ARGS__)
#pragma clang diagnostic pop

#endif
