/*
 * The host's compiler has this header, and a ROCm without clang's runtime libraries does not. These
 * are its macros as they are when the address sanitizer is off.
 */
#ifndef SANITIZER_ASAN_INTERFACE_H
#define SANITIZER_ASAN_INTERFACE_H

#define ASAN_POISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))

#endif
