// Loads, stores, copies, addresses, fences and hints. With ALL_FORMS, every type and qualifier.
// The case's 128 words are its global memory. Eight threads share a slot, and one of them stores.
#include "accesses.cuh"

// Only NVIDIA's newest GPUs move 32 bytes at once, so the words were recorded with two moves of 16.
#ifdef __AMDGCN__
#define LOAD_256(hints) "ld.global" hints ".v8.u32 {%0, %1, a, b, c, d, %2, %3}, [%4];"
#define STORE_256(hints) "st.global" hints ".v4.u64 [%4], {%0, %1, %2, %3};"
#define STORE_EIGHT(hints) "st.global" hints ".v8.u32 [%4], {%0, %1, %2, %3, %1, %0, %3, %2};"
#else
#define LOAD_256(hints) \
    "ld.global.v4.u32 {%0, %1, a, b}, [%4]; ld.global.v4.u32 {c, d, %2, %3}, [%4+16];"
#define STORE_256(hints) "st.global.v2.u64 [%4], {%0, %1}; st.global.v2.u64 [%4+16], {%2, %3};"
#define STORE_EIGHT(hints) \
    "st.global.v4.u32 [%4], " FOUR "; st.global.v4.u32 [%4+16], {%1, %0, %3, %2};"
#endif
#define READ_256(hints) READ(32, global, "{ .reg .u32 a, b, c, d;" LOAD_256(hints) "}")

static INLINE void loads(Probe &p, const Addresses &at)
{
    EACH_LENGTH(LOAD, 32, global, "ld.global", ".u32");
    EACH_LENGTH(LOAD, 32, shared, "ld.shared", ".s8");
    LOAD(32, shared, "ld.volatile.shared::cta.v4.f32", FOUR);
    LOAD(32, generic, "ld.v2.b32", TWO);
    LOAD(64, global, "ld.global.cg.s16", ONE);
    LOAD(32, global, "ld.global.acquire.gpu.b32", ONE);
    LOAD(64, generic, "ld.relaxed.sys.v2.u64", TWO);
    LOAD_128(shared, "ld.shared");
    READ_256("");
#ifdef ALL_FORMS
    EACH_TYPE(LOAD, global, "ld.global", ".s");
    EACH_TYPE(LOAD, shared, "ld.weak.shared", ".u");
    EACH_TYPE(LOAD, global, "ld.acquire.gpu.global", ".b");
    EACH_LENGTH(LOAD, 32, local, "ld.local", ".u32");
    EACH_LENGTH(LOAD, 32, global, "ld.global.cs", ".b32");
    LOAD(32, local, "ld.local.lu.s8", ONE);
    LOAD(64, global, "ld.global.ca.L2::64B.v2.f64", TWO);
    LOAD(32, global, "ld.global.cg.L2::256B.v4.b32", FOUR);
    LOAD(32, global, "ld.global.cv.v2.b32", TWO);
    LOAD(32, global, "ld.global.L1::evict_normal.b32", ONE);
    LOAD(32, global, "ld.global.L1::evict_unchanged.b32", ONE);
    LOAD(32, global, "ld.global.L1::evict_first.b32", ONE);
    LOAD(64, global, "ld.volatile.global.L2::128B.v2.u64", TWO);
    LOAD(32, generic, "ld.volatile.u32", ONE);
    LOAD(32, shared, "ld.relaxed.cta.shared.v2.u16", TWO);
    LOAD(32, shared, "ld.acquire.cluster.shared::cta.v4.u32", FOUR);
    LOAD(32, global, "ld.mmio.relaxed.sys.global.u32", ONE);
    LOAD_128(global, "ld.acquire.sys.global");
    READ_256(".L2::evict_normal");
    READ_256(".L2::evict_first");
    READ_256(".L2::evict_last");
#endif
}

static INLINE void stores(Probe &p, const Addresses &at, Slot &global, Slot &shared, Slot &local,
                          Slot &generic)
{
    Operands x(p);
    EACH_LENGTH(STORE, 32, global, "st.global", ".u32");
    EACH_LENGTH(STORE, 32, shared, "st.shared", ".b8");
    STORE(32, generic, "st.v4.b32", FOUR);
    STORE(64, global, "st.release.gpu.global.u64", ONE);
    STORE(32, shared, "st.volatile.shared.v4.f32", FOUR);
    STORE_128(global, "st.global.L1::no_allocate");
    WRITE(64, global, STORE_256(""));
#ifdef ALL_FORMS
    EACH_TYPE(STORE, global, "st.weak.global", ".s");
    EACH_TYPE(STORE, shared, "st.shared::cta", ".u");
    EACH_TYPE(STORE, global, "st.release.sys.global", ".b");
    EACH_LENGTH(STORE, 32, local, "st.local", ".u32");
    EACH_LENGTH(STORE, 32, global, "st.global.cs", ".b32");
    STORE(64, global, "st.global.wb.v2.f64", TWO);
    STORE(32, global, "st.global.cg.b16", ONE);
    STORE(32, global, "st.global.wt.v2.b32", TWO);
    WRITE(32, global, "st.global.L1::evict_first.L2::cache_hint.b32 [%4], %0" POLICY ";");
    STORE(32, generic, "st.volatile.u32", ONE);
    STORE(32, shared, "st.relaxed.cta.shared.v2.u32", TWO);
    STORE(32, global, "st.relaxed.cluster.global.v4.u32", FOUR);
    STORE(32, global, "st.mmio.relaxed.sys.global.u32", ONE);
    STORE_128(shared, "st.release.cta.shared");
    STORE(32, global, "st.global.L1::evict_normal.b32", ONE);
    STORE(32, global, "st.global.L1::evict_unchanged.b32", ONE);
    STORE(32, global, "st.global.L1::evict_last.b32", ONE);
    WRITE(64, global, STORE_256(".L2::evict_last"));
    WRITE(64, global, STORE_256(".L2::evict_first"));
    WRITE(32, global, STORE_EIGHT(".L2::evict_normal"));
#endif
}

// %2 is a size up to `bytes`, %3 is a cache policy, and `skip` is a random predicate.
#define COPY(bytes, name, rest)                                                    \
    asm volatile("{ .reg .pred skip; setp.gt.u32 skip, %2, " #bytes " / 2;"        \
                 "cp.async" name " [%0+16], [%1], " #bytes rest "; }"              \
                 "cp.async.commit_group; cp.async.wait_group 0;" ::"r"(to),        \
                 "l"(from.global), "r"(p.random() % (bytes + 1)), "l"(from.policy) \
                 : "memory");                                                      \
    note_slot(p, shared)

static INLINE void copies(Probe &p, const Addresses &from, U32 to, Slot &shared)
{
    COPY(16, ".cg.shared.global", "");
    COPY(16, ".cg.shared.global.L2::128B", ", %2");
    COPY(8, ".ca.shared::cta.global", ", skip");
    COPY(4, ".ca.shared.global", ", %2");
#ifdef ALL_FORMS
    COPY(16, ".cg.shared.global", ", !skip");
    COPY(16, ".ca.shared.global.L2::64B", ", 7");
    COPY(16, ".cg.shared.global.L2::cache_hint.L2::256B", ", %3");
    COPY(8, ".ca.shared.global.L2::cache_hint", ", %2, %3");
    COPY(4, ".ca.shared.global.L2::cache_hint", ", skip, %3");
    COPY(8, ".ca.shared.global", "");
#endif
    PLAIN("cp.async.wait_all;");
}

#define IS_IN(space, address) \
    RESULT(32, "{ .reg .pred q; isspacep" space " q, %1; selp.u32 %0, 1, 0, q; }", "l"(address))

static INLINE Addresses addresses_of(Slot *global, Slot *shared, Slot *local, Slot *generic)
{
    Addresses at = {CONVERT(".to.global", global), U64(generic), CONVERT(".to.local", local), 0,
                    U32(CONVERT(".to.shared", shared))};
    asm("createpolicy.fractional.L2::evict_last.b64 %0;" : "=l"(at.policy));
    return at;
}

// These give no result, so it is enough that they compile and change nothing.
static INLINE void hints_and_fences(const Addresses &at)
{
    HINT(global, "prefetch.global.L2 [%0]; prefetch.L1 [%0+4]; prefetchu.L1 [%0];");
    PLAIN("fence.acq_rel.gpu; membar.gl;");
#ifdef ALL_FORMS
    HINT(local, "prefetch.local.L1 [%0];");
    HINT(global, "prefetch.global.L2::evict_last [%0]; prefetch.global.L2::evict_normal [%0];");
    HINT(global, "{ .reg .b64 policy;"
                 "createpolicy.fractional.L2::evict_first.L2::evict_unchanged.b64 policy, 0.5;"
                 "createpolicy.fractional.L2::evict_unchanged.b64 policy, 1.0;"
                 "createpolicy.range.L2::evict_normal.L2::evict_first.b64 policy, [%0], 16, 32;"
                 "createpolicy.range.global.L2::evict_last.b64 policy, [%0], 16, 32;"
                 "createpolicy.cvt.L2.b64 policy, policy; }");
    PLAIN("fence.sc.cta; fence.cluster; fence.acquire.sys; fence.release.gpu;");
    PLAIN("membar.cta; membar.sys;");
    PLAIN("fence.proxy.async; fence.proxy.async.global; fence.proxy.async.shared::cta;");
#endif
}

static INLINE void exercise(Probe &p)
{
    constexpr int SLOTS = THREADS / 8;
    __shared__ Slot shared_slots[SLOTS];
    Slot *global_slots = (Slot *)p.out;
    U32 index = p.thread / 8, other = p.random() % SLOTS;
    bool picks_shared = p.random() % 2, is_writer = p.thread % 8 == index % 8;
    Slot &global = global_slots[index], &shared = shared_slots[index], local;
    Slot *generic = picks_shared ? &shared : &global;
    Addresses own = addresses_of(&global, &shared, &local, generic);
    Addresses theirs = addresses_of(global_slots + other, shared_slots + other, &local,
                                    (picks_shared ? shared_slots : global_slots) + other);
    __syncthreads();
    global.words[p.thread % 8] = p.random(), shared.words[p.thread % 8] = p.random();
    __syncthreads();

#ifdef ALL_FORMS
    local = global;
    p.note(CONVERT(".local", own.local) == U64(&local));
    p.note(CONVERT(".shared::cta", CONVERT(".to.shared::cta", &shared)) == U64(&shared));
    IS_IN(".local", p.thread % 3 ? generic : &local);
    IS_IN(".global", p.thread % 3 ? generic : &local);
    IS_IN(".shared::cta", p.thread % 3 ? generic : &local);
#endif
    note_slot(p, *(Slot *)CONVERT(".shared", theirs.shared));
    note_slot(p, *(Slot *)CONVERT(".global", theirs.global));
    IS_IN(".shared", generic);
    loads(p, theirs);
    __syncthreads();
    if (is_writer)
        copies(p, theirs, own.shared, shared);
    __syncthreads();
    hints_and_fences(own);
    if (is_writer) {
#ifdef ALL_FORMS
        local = shared;
#endif
        stores(p, own, global, shared, local, *generic);
    }
    __syncthreads();
}
