// Shuffles, votes, matches, reductions and barriers. With ALL_FORMS, the rarer forms too.
// It calls none of CUDA's warp functions, so that the hip dialect must give the same words.
#include "operands.cuh"

#define TOGETHER(text, ...)                                                    \
    {                                                                          \
        U32 d, flag;                                                           \
        asm volatile("{ .reg .pred p, q; setp.ne.u32 p, %2, 0; mov.pred q, p;" \
                     "mov.u32 %0, 0;" text "; selp.u32 %1, 1, 0, q; }"         \
                     : "=&r"(d), "=r"(flag)                                    \
                     : "r"(U32(truth)), __VA_ARGS__);                          \
        p.note(d * 3 + flag);                                                  \
    }

// NVIDIA's assembler no longer takes the forms without .sync, so they were recorded with it.
#ifdef __AMDGCN__
#define UNSYNCED(name, rest) name rest
#else
#define UNSYNCED(name, rest) name ".sync" rest ", -1"
#endif

#define SHUFFLE(mode, b, c) \
    TOGETHER("shfl.sync" mode ".b32 %0|q, %3, %4, %5, -1", "r"(value), "r"(b), "r"(c))
#define SHUFFLES(mode, last)           \
    SHUFFLE(mode, p.random(), control) \
    SHUFFLE(mode, 1, last)             \
    SHUFFLE(mode, 11, 0x1800 | last)
#define MORE_SHUFFLES(mode, last)            \
    SHUFFLE(mode, 16, last)                  \
    SHUFFLE(mode, 34, 0x1000 | last)         \
    SHUFFLE(mode, 3, 0x0a15)                 \
    SHUFFLE(mode, p.random(), 0x1c00 | last) \
    TOGETHER(UNSYNCED("shfl", mode ".b32 %0, %3, 5, %4"), "r"(value), "r"(control))

#define AMONG(text) TOGETHER(text ", %3", "r"(members), "r"(value), "r"(key), "l"(U64(key) << 40))

// Only NVIDIA's newest GPUs reduce floats, so the words were recorded with shuffles.
#ifdef __AMDGCN__
#define REDUCE_FLOATS(pick, abs, nan, kept_bits) \
    TOGETHER("redux.sync." pick abs nan ".f32 %0, %3, -1", "r"(real))
#else
#define REDUCE_FLOATS(pick, abs, nan, kept_bits)                                                 \
    {                                                                                            \
        U32 total = real & kept_bits;                                                            \
        for (int flip = 1; flip < 32; flip *= 2)                                                 \
            asm volatile("{ .reg .b32 other; shfl.sync.bfly.b32 other, %0, %1, 31, -1;" pick nan \
                         ".f32 %0, %0, other; }"                                                 \
                         : "+r"(total)                                                           \
                         : "r"(flip));                                                           \
        p.note(total * 3 + truth);                                                               \
    }
#endif

static INLINE void collectives(Probe &p, U32 members, bool truth, U32 value, U32 key)
{
    AMONG("vote.sync.all.pred q, p");
    AMONG("vote.sync.any.pred q, !p");
    AMONG("vote.sync.uni.pred q, p");
    AMONG("vote.sync.ballot.b32 %0, !p");
    AMONG("match.any.sync.b32 %0, %5");
    AMONG("match.all.sync.b64 %0|q, %6");
    AMONG("redux.sync.add.s32 %0, %4");
    AMONG("redux.sync.max.u32 %0, %4");
    AMONG("elect.sync %0|q");
#ifdef ALL_FORMS
    AMONG("match.any.sync.b64 %0, %6");
    AMONG("match.all.sync.b32 %0, %5");
    AMONG("redux.sync.add.u32 %0, %4");
    AMONG("redux.sync.min.u32 %0, %4");
    AMONG("redux.sync.min.s32 %0, %4");
    AMONG("redux.sync.max.s32 %0, %4");
    AMONG("redux.sync.and.b32 %0, %4");
    AMONG("redux.sync.or.b32 %0, %4");
    AMONG("redux.sync.xor.b32 %0, %4");
    AMONG("elect.sync _|q");
#endif
}

static INLINE void barriers(Probe &p, bool truth)
{
    __shared__ U32 values[THREADS];
    values[p.thread] = p.random();
    asm volatile("bar.warp.sync -1;" ::: "memory");
    p.note(values[p.thread ^ 21]);
    asm volatile("bar.sync 0;" ::: "memory");
    p.note(values[p.thread ^ 99]);
    TOGETHER("bar.red.popc.u32 %0, %3, p", "n"(0));
#ifdef ALL_FORMS
    values[p.thread] = p.random();
    asm volatile("barrier.sync %0;" ::"r"(0) : "memory");
    p.note(values[p.thread ^ 99]);
    asm volatile("bar.cta.sync 0; barrier.cta.sync.aligned 0;" ::: "memory");
    TOGETHER("barrier.red.popc.aligned.u32 %0, %3, !p", "n"(0));
    // About half of the rounds have no thread with a true predicate.
    truth = p.random() % 200 == 0;
    TOGETHER("bar.red.and.pred q, %3, !p", "n"(0));
    TOGETHER("bar.cta.red.or.pred q, %3, p", "n"(0));
    TOGETHER("barrier.cta.red.and.pred q, %3, !p", "n"(0));
    TOGETHER("barrier.red.or.aligned.pred q, %3, p", "n"(0));
#endif
}

static INLINE void exercise(Probe &p)
{
    U32 value = draw<U32>(p), control = p.random(), key = p.random() % 64 / 31;
    bool truth = p.random() % 32;
    SHUFFLES(".up", 0);
    SHUFFLES(".down", 31);
    SHUFFLES(".bfly", 31);
    SHUFFLES(".idx", 31);

    // A warp stays whole, splits in two, or leaves some lanes out.
    U32 way, chosen;
    asm volatile("shfl.sync.idx.b32 %0, %1, 7, 31, -1;" : "=r"(way) : "r"(control % 3));
    asm volatile("shfl.sync.idx.b32 %0, %1, 9, 31, -1;" : "=r"(chosen) : "r"(p.random()));
    bool is_chosen = chosen >> p.thread % 32 & 1;
    if (way != 2 || is_chosen)
        collectives(p, way == 0 ? ~0u : is_chosen ? chosen : ~chosen, truth, value, key);
    TOGETHER("bar.warp.sync %3; @p activemask.b32 %0", "n"(-1));
    barriers(p, truth);
    asm volatile("griddepcontrol.wait; griddepcontrol.launch_dependents;" ::: "memory");

#ifdef ALL_FORMS
    MORE_SHUFFLES(".up", 0);
    MORE_SHUFFLES(".down", 31);
    MORE_SHUFFLES(".bfly", 31);
    MORE_SHUFFLES(".idx", 31);
    TOGETHER(UNSYNCED("vote", ".all.pred q, p"), "n"(0));
    TOGETHER(UNSYNCED("vote", ".any.pred q, !p"), "n"(0));
    TOGETHER(UNSYNCED("vote", ".uni.pred q, p"), "n"(0));
    TOGETHER(UNSYNCED("vote", ".ballot.b32 %0, p"), "n"(0));

    // A warp has only zeros, only NaNs, or any floats.
    U32 real = way == 0 ? value & 0x80000000 : chosen % 4 == 0 ? value | 0x7f800001 : value;
    if (way == 1 && chosen % 4 && truth)
        real &= 0xbfffffff;
    REDUCE_FLOATS("min", "", "", ~0u);
    REDUCE_FLOATS("max", "", "", ~0u);
    REDUCE_FLOATS("min", ".abs", ".NaN", 0x7fffffff);
    REDUCE_FLOATS("max", ".abs", "", 0x7fffffff);
    REDUCE_FLOATS("max", "", ".NaN", ~0u);
    asm volatile("nanosleep.u32 %0; pmevent 1; pmevent.mask 3;" ::"r"(value % 200));
#endif
}
