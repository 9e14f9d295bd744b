/* Loads, stores, asynchronous copies, fences, addresses, and the hints for NVIDIA's caches. */
#include "arch/ptx/instructions/instructions.h"

#include "client/base/base.h"

#define DATA " [v2|v4|v8] Type=b8|b16|b32|b64|b128|u8|u16|u32|u64|s8|s16|s32|s64|f32|f64"
#define SHARED "shared|shared::cta"
#define SCOPE " cta|cluster|gpu|sys"
#define PRIORITIES                                                                           \
    " (L1::evict_normal|L1::evict_unchanged|L1::evict_first|L1::evict_last|L1::no_allocate)" \
    " (L2::evict_normal|L2::evict_first|L2::evict_last) (L2::cache_hint)"
#define PREFETCH " (L2::64B|L2::128B|L2::256B)"

#define LOAD "=Type d[], [a], u64 policy?", "load<Form>(d, a)"
#define STORE "[a], Type b[], u64 policy?", "store<Form>(a, b)"

#define COPY "cp async ca|cg " SHARED " global" PREFETCH
#define COPY_OPERANDS "[to], [from], u32 bytes"
#define COPY_ALL "copy_to_shared(to, from, bytes, bytes)"
#define COPY_PART "copy_to_shared(to, from, bytes, source_bytes)"
#define COPY_UNLESS_IGNORED "copy_to_shared(to, from, bytes, ignores_source ? 0 : bytes)"

#define POLICY                                                             \
    " L2::evict_last|L2::evict_normal|L2::evict_first|L2::evict_unchanged" \
    " (L2::evict_first|L2::evict_unchanged) Type=b64"

static const struct ptx_row rows[] = {
    {"ld (weak) [global|local|" SHARED "] [ca|cg|cs|lu|cv]" PRIORITIES PREFETCH DATA, LOAD},
    /* Nothing writes what these three read, so .cg is only a hint for them. */
    {"ld global nc (ca|cg) [cs]" PRIORITIES PREFETCH DATA, LOAD},
    {"ld (weak) const (ca|cg|cs|lu|cv)" DATA, "=Type d[], [a]",
     "load<Form>(d, constant_address(a))"},
    {"ldu [global]" DATA, LOAD},
    {"ld volatile [global|local|" SHARED "]" PREFETCH DATA, LOAD},
    {"ld relaxed|acquire" SCOPE " [global|" SHARED "]" PRIORITIES PREFETCH DATA, LOAD},
    {"ld mmio relaxed sys [global]" DATA, LOAD},

    {"st (weak) [global|local|" SHARED "] [wb|cg|cs|wt]" PRIORITIES DATA, STORE},
    {"st volatile [global|local|" SHARED "]" DATA, STORE},
    {"st relaxed|release" SCOPE " [global|" SHARED "]" PRIORITIES DATA, STORE},
    {"st mmio relaxed sys [global]" DATA, STORE},

    {COPY, COPY_OPERANDS, COPY_ALL},
    {COPY, COPY_OPERANDS ", u32 source_bytes", COPY_PART},
    {COPY, COPY_OPERANDS ", pred ignores_source", COPY_UNLESS_IGNORED},
    {COPY " L2::cache_hint", COPY_OPERANDS ", u64 policy", COPY_ALL},
    {COPY " L2::cache_hint", COPY_OPERANDS ", u32 source_bytes, u64 policy", COPY_PART},
    {COPY " L2::cache_hint", COPY_OPERANDS ", pred ignores_source, u64 policy",
     COPY_UNLESS_IGNORED},
    {"cp async commit_group|wait_all", "", ""},
    {"cp async wait_group", "u32 pending", ""},

    {"fence [sc|acq_rel|acquire|release]" SCOPE, "", "fence<Form>()"},
    {"membar cta|gl|sys", "", "fence<Form, __ATOMIC_SEQ_CST>()"},
    /* No instruction that has a row uses the asynchronous proxy, so there is nothing to order. */
    {"fence proxy async (global|shared::cta)", "", ""},

    {"cvta [to] const|global|local|" SHARED " Type=u64", "=Type d, Type a",
     "d = convert_address<Form>(a)"},
    {"isspacep global", "=pred d, u64 a", "d = __isGlobal(generic_pointer(a))"},
    {"isspacep local", "=pred d, u64 a", "d = __isLocal(generic_pointer(a))"},
    {"isspacep " SHARED, "=pred d, u64 a", "d = __isShared(generic_pointer(a))"},

    /* These are hints. A policy is opaque, and the rows that take one ignore it. */
    {"prefetch (global|local) L1|L2", "[a]", ""},
    {"prefetch global L2::evict_last|L2::evict_normal", "[a]", ""},
    {"prefetchu L1", "[a]", ""},
    {"applypriority (global) L2::evict_normal", "[a], u32 bytes", ""},
    {"discard (global) L2", "[a], u32 bytes", ""},
    {"createpolicy fractional" POLICY, "=Type d", ""},
    {"createpolicy fractional" POLICY, "=Type d, f32 fraction", ""},
    {"createpolicy range (global)" POLICY, "=Type d, [a], u32 primary_bytes, u32 total_bytes", ""},
    {"createpolicy cvt L2 Type=b64", "=Type d, Type property", ""},
};

const struct ptx_table ptx_memory = {"kiln/ptx/memory.h", rows, COUNT_OF(rows)};
