/*
 * Lets a source compile although it holds PTX that no kernel reaches. Clang rejects PTX's
 * constraints while parsing, even in a function that nothing calls. After this header, an asm
 * statement is an error only if a kernel reaches it. That error quotes the statement, and the
 * daemon recognises it by its first words.
 */
#ifndef KILN_COMPAT_UNUSED_PTX_H
#define KILN_COMPAT_UNUSED_PTX_H

namespace kiln_cuda
{
/* Tells whether a statement is only a compiler barrier: it has no instruction and no output. */
constexpr bool is_blank_assembly(const char *text)
{
    while (*text == '"' || *text == ' ')
        text++;
    bool blank = *text == ':' || *text == '\0';
    for (; blank && *text; text++)
        blank = !(text[0] == '"' && text[1] == '=');
    return blank;
}
} // namespace kiln_cuda

#define KILN_ASSEMBLY_TEXT(name, ...)                                       \
    (""                                                                     \
     :                                                                      \
     : "r"(({                                                               \
         __host__ __device__ int name(void)                                 \
             __attribute__((error("kiln: assembly: " #__VA_ARGS__)));       \
         constexpr bool blank = kiln_cuda::is_blank_assembly(#__VA_ARGS__); \
         blank ? 0 : name();                                                \
     }))                                                                    \
     : "memory")
#define KILN_ASSEMBLY_NUMBERED(number, ...) KILN_ASSEMBLY_TEXT(kiln_assembly_##number, __VA_ARGS__)
#define KILN_ASSEMBLY(number, ...) KILN_ASSEMBLY_NUMBERED(number, __VA_ARGS__)

/*
 * These keywords become function-like macros, so they expand only before a parenthesis. There, each
 * can only be the start of an asm statement's operands.
 */
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wkeyword-macro"
#define asm(...) __asm__ KILN_ASSEMBLY(__COUNTER__, __VA_ARGS__)
#define volatile(...) KILN_ASSEMBLY(__COUNTER__, __VA_ARGS__)
#define __volatile__(...) KILN_ASSEMBLY(__COUNTER__, __VA_ARGS__)
#pragma clang diagnostic pop

#endif
