/* This folder stands in for the compiler's own headers, on a toolchain that ships none. */
#ifndef KILN_FREESTANDING_STDDEF_H
#define KILN_FREESTANDING_STDDEF_H

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef struct alignas(16) {
    char bytes[32];
} max_align_t;

#undef NULL
#define NULL __null
#define offsetof(type, member) __builtin_offsetof(type, member)

#endif
