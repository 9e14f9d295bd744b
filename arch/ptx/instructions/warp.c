/* What the threads of a warp or a thread block do together, and the control of a thread. */
#include "arch/ptx/instructions/instructions.h"

#include "client/base/base.h"

#define SHUFFLE "=Type d|p, Type a, u32 b, u32 c"
#define MEMBERS ", u32 members"
#define REDUCE "=Type d, Type a" MEMBERS

/* A barrier with a count of threads has another operand, and so fits no row. */
#define BARRIER(rest, operands, meaning)                                                     \
    {"bar (cta) " rest, operands, "require_barrier_zero(barrier); " meaning},                \
    {                                                                                        \
        "barrier (cta) (aligned) " rest, operands, "require_barrier_zero(barrier); " meaning \
    }
#define BLOCK_VOTE "=Type d, u32 barrier, pred c"

static const struct ptx_row rows[] = {
    {"shfl sync up|down|bfly|idx Type=b32", SHUFFLE MEMBERS, "d = shuffle_word<Form>(a, b, c, p)"},
    {"shfl up|down|bfly|idx Type=b32", SHUFFLE, "d = shuffle_word<Form>(a, b, c, p)"},
    {"vote sync all|any|uni Type=pred", REDUCE, "d = vote<Form>(a, members)"},
    {"vote all|any|uni Type=pred", "=Type d, Type a", "d = vote<Form>(a)"},
    {"vote sync ballot Type=b32", "=Type d, pred a" MEMBERS, "d = lanes_where(a, members)"},
    {"vote ballot Type=b32", "=Type d, pred a", "d = lanes_where(a)"},
    {"activemask Type=b32", "=Type d", "d = lanes_where(true)"},
    {"match any sync Type=b32|b64", "=b32 d, Type a" MEMBERS,
     "d = kiln_cuda::match<32>(members, a)"},
    {"match all sync Type=b32|b64", "=b32 d|p, Type a" MEMBERS,
     "d = kiln_cuda::lanes_if_all_match<32>(a, members); p = d != 0"},
    {"redux sync add|min|max Type=u32|s32", REDUCE, "d = reduce_words<Form>(a, members)"},
    {"redux sync and|or|xor Type=b32", REDUCE, "d = reduce_words<Form>(a, members)"},
    {"redux sync min|max [abs] [NaN] Type=f32", REDUCE, "d = reduce_floats<Form>(a, members)"},
    {"elect sync", "=u32 d|p" MEMBERS,
     "d = kiln_cuda::first_lane(lanes_where(true, members)); p = d == kiln_cuda::lane<32>()"},
    {"bar warp sync", "u32 members", "kiln_cuda::sync_warp()"},

    BARRIER("sync", "u32 barrier", "__syncthreads()"),
    BARRIER("red popc Type=u32", BLOCK_VOTE, "d = __syncthreads_count(c)"),
    BARRIER("red and Type=pred", BLOCK_VOTE, "d = __syncthreads_and(c)"),
    BARRIER("red or Type=pred", BLOCK_VOTE, "d = __syncthreads_or(c)"),

    {"trap", "", "__trap()"},
    {"brkpt", "", "__brkpt()"},
    {"nanosleep Type=u32", "Type time_ns", "__nanosleep(time_ns)"},
    /* A kernel never starts before the one ahead of it has ended, so there is nothing to await. */
    {"griddepcontrol launch_dependents|wait", "", ""},
    /* These two only signal to NVIDIA's profiler and to its allocator of registers. */
    {"pmevent (mask)", "u32 events", ""},
    {"setmaxnreg inc|dec sync aligned Type=u32", "Type registers", ""},
};

const struct ptx_table ptx_warp = {"kiln/ptx/warp.h", rows, COUNT_OF(rows)};
