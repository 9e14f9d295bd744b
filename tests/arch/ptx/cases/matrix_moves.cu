// ldmatrix, stmatrix and movmatrix, on rows in any order, by shared and by generic addresses.
#ifndef DIVERGES
#define DIVERGES false
#endif
#include "mma.cuh"

#define MATRICES_1 "{%0}"
#define MATRICES_2 "{%0, %1}"
#define MATRICES_4 "{%0, %1, %2, %3}"

#define LOAD(count, qualifiers, place, address)                                            \
    asm volatile("ldmatrix.sync.aligned.m8n8.x" #count qualifiers ".b16 " MATRICES_##count \
                 ", " place ";"                                                            \
                 : "+r"(words[0]), "+r"(words[1]), "+r"(words[2]), "+r"(words[3])          \
                 : address                                                                 \
                 : "memory");                                                              \
    _Pragma("unroll") for (int i = 0; i < count; i++) p.note(words[i]);

#define STORE(count, qualifiers, address)                                                        \
    __syncwarp();                                                                                \
    asm volatile("stmatrix.sync.aligned.m8n8.x" #count qualifiers ".b16 [%4], " MATRICES_##count \
                 ";"                                                                             \
                 :                                                                               \
                 : "r"(p.hash), "r"(words[1]), "r"(words[2]), "r"(words[3]), address             \
                 : "memory");                                                                    \
    __syncwarp();                                                                                \
    note_row(p, rows[lane]);

static INLINE void note_row(Probe &p, uint4 row)
{
    p.note(row.x);
    p.note(row.y);
    p.note(row.z);
    p.note(row.w);
}

static INLINE void exercise_warp(Probe &p)
{
    __shared__ uint4 memory[THREADS];
    unsigned lane = p.thread % 32, order = warp_random(p), words[4] = {};
    uint4 *rows = memory + p.thread - lane,
          *generic = rows + (lane * (order | 1) + (order >> 8)) % 32;
    unsigned shared = __cvta_generic_to_shared(generic);
    __syncwarp();
    rows[lane] = uint4{p.random(), p.random(), p.random(), p.random()};
    __syncwarp();

    LOAD(1, ".shared", "[%4]", "r"(shared))
    LOAD(2, ".shared::cta", "[%4+32]", "r"(shared - 32))
    LOAD(4, "", "[%4]", "l"(generic))
    LOAD(1, ".trans", "[%4]", "l"(generic))
    LOAD(2, ".trans.shared", "[%4]", "l"(__cvta_generic_to_shared(generic)))
    LOAD(4, ".trans.shared", "[%4]", "r"(shared))

    STORE(1, ".shared", "r"(shared))
    STORE(2, "", "l"(generic))
    STORE(4, ".shared::cta", "r"(shared))
    STORE(1, ".trans", "l"(generic))
    STORE(2, ".trans.shared", "r"(shared))
    STORE(4, ".trans.shared", "r"(shared))

    asm("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(words[0]) : "r"(p.random()));
    p.note(words[0]);
}
