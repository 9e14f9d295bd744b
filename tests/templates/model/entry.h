/* Calls a kernel with its packed arguments. harness.py writes one MODEL_ENTRY for each kernel. */
#ifndef KILN_TESTS_MODEL_ENTRY_H
#define KILN_TESTS_MODEL_ENTRY_H

#include "tests/templates/model/workgroup.h"

constexpr size_t model_round_up(size_t offset, size_t alignment)
{
    return (offset + alignment - 1) / alignment * alignment;
}

template <typename Arg> Arg model_unpack(const void *packed, size_t &offset)
{
    Arg arg;
    offset = model_round_up(offset, alignof(Arg));
    __builtin_memcpy(&arg, static_cast<const char *>(packed) + offset, sizeof arg);
    offset += sizeof arg;
    return arg;
}

template <auto Kernel> struct model_entry;

template <typename... Args, void (*Kernel)(Args...)> struct model_entry<Kernel> {
    /* Only a braced list has its elements evaluated in order. */
    explicit model_entry(Args... args) { Kernel(args...); }

    static void call(const void *packed)
    {
        size_t offset = 0;
        model_entry{model_unpack<Args>(packed, offset)...};
    }

    static constexpr size_t args_bytes()
    {
        size_t offset = 0;
        ((offset = model_round_up(offset, alignof(Args)) + sizeof(Args)), ...);
        return model_round_up(offset, 8);
    }
};

#define MODEL_ENTRY(name, threads)                        \
    extern "C" const model_kernel model_kernel_##name = { \
        model_entry<name>::call, model_entry<name>::args_bytes(), threads, KILN_WAVE_SIZE};

#endif
