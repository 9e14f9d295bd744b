// Macros that load from or store to a slot of 32 bytes, and note the values or the slot.
// They expect a Probe `p` and an Addresses `at`. A store also expects an Operands `x`.
#include "operands.cuh"

struct alignas(32) Slot {
    U32 words[8];
};

struct Addresses {
    U64 global, generic, local, policy;
    U32 shared;
};

#define AT_global "l"(at.global)
#define AT_generic "l"(at.generic)
#define AT_local "l"(at.local)
#define AT_shared "r"(at.shared)

// In these statements the address is %4, and %5 is a cache policy.
#define ONE "%0"
#define TWO "{%0, %1}"
#define FOUR "{%0, %1, %2, %3}"
#define POLICY ", %5"
#define ACCESS(n, space, text)                                                    \
    asm volatile(text                                                             \
                 : INOUT##n(v[0]), INOUT##n(v[1]), INOUT##n(v[2]), INOUT##n(v[3]) \
                 : AT_##space, "l"(at.policy)                                     \
                 : "memory")
#define READ(n, space, text)                                 \
    {                                                        \
        U##n v[4] = {};                                      \
        ACCESS(n, space, text);                              \
        p.note(U##n(v[0] + 3 * v[1] + 5 * v[2] + 7 * v[3])); \
        settle(p);                                           \
    }
#define WRITE(n, space, text)                                               \
    {                                                                       \
        U##n v[4] = {U##n(x.a##n + p.hash), x.b##n, x.c##n, U##n(~x.a##n)}; \
        ACCESS(n, space, text);                                             \
        note_slot(p, space);                                                \
    }
#define LOAD(n, space, name, data) READ(n, space, name " " data ", [%4+16];")
#define STORE(n, space, name, data) WRITE(n, space, name " [%4+16], " data ";")
#define EACH_LENGTH(access, n, space, name, type)                           \
    access(n, space, name type, ONE) access(n, space, name ".v2" type, TWO) \
        access(n, space, name ".v4" type, FOUR)
#define EACH_TYPE(access, space, name, kind)                                      \
    EACH_LENGTH(access, 32, space, name, kind "8")                                \
    EACH_LENGTH(access, 16, space, name, kind "16")                               \
    EACH_LENGTH(access, 32, space, name, kind "32")                               \
    access(64, space, name kind "32", ONE) access(64, space, name kind "64", ONE) \
        access(64, space, name ".v2" kind "64", TWO)
#define LOAD_128(space, name) \
    READ(64, space, "{ .reg .b128 q;" name ".b128 q, [%4]; mov.b128 {%0, %1}, q; }")
#define STORE_128(space, name) \
    WRITE(64, space, "{ .reg .b128 q; mov.b128 q, {%0, %1};" name ".b128 [%4], q; }")
#define HINT(space, text) asm volatile(text ::AT_##space : "memory")
#define PLAIN(text) asm volatile(text ::: "memory")

static INLINE void note_slot(Probe &p, const Slot &slot)
{
    U32 sum = 0;
#pragma unroll
    for (U32 word : slot.words)
        sum = sum * 31 + word;
    p.note(sum);
    settle(p);
}

#define CONVERT(form, address)                                  \
    [](U64 from) {                                              \
        U64 to;                                                 \
        asm("cvta" form ".u64 %0, %1;" : "=l"(to) : "l"(from)); \
        return to;                                              \
    }(U64(address))
