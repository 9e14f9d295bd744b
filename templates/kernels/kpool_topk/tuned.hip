/*
 * Top-k that usually reads the row only once. A sample of the row suggests a limit that a few more
 * than K scores pass. Those candidates go to LDS, where a radix select finds the K best, and a
 * bucket sort orders them by index. If too few or too many pass, a select on the whole row gives a
 * limit that is sure to work.
 */
#include "block.h"
#include "ranks.h"
#include "select.h"

constexpr int SAMPLE_STEP = 16;

/*
 * The sample is expected to hold K / SAMPLE_STEP of the K best. Asking for at least four standard
 * deviations more seldom leaves too few candidates. Allowing many more than that lets the select
 * stop after one digit.
 */
constexpr int SAMPLE_LEAST = GROUP_TOPK / SAMPLE_STEP * 5 / 4 + 20;
constexpr int SAMPLE_ROOM = CAPACITY * 4 / 5 / SAMPLE_STEP;
constexpr int SAMPLE_MOST = 2 * SAMPLE_LEAST < SAMPLE_ROOM ? 2 * SAMPLE_LEAST : SAMPLE_ROOM;
static_assert(SAMPLE_LEAST <= SAMPLE_MOST, "CAPACITY is too small for K");

struct scratch {
    histogram counts;
    kiln_u32 candidate_count; /* This keeps counting past CAPACITY, to show an overflow. */
    union {
        kiln_u64 candidates[CAPACITY];
        kiln_u32 chosen[GROUP_TOPK];
    };
    kiln_u32 bucketed[GROUP_TOPK];
};

/* Lists the row's ranks up to `limit` as candidates, and returns how many there are. */
KILN_FUNCTION kiln_u32 collect(scratch &lds, const topk_row &row, kiln_u64 limit)
{
    kiln_barrier(); /* Every thread must have read the previous count before it is cleared. */
    if (kiln_thread() == 0)
        lds.candidate_count = 0;
    kiln_barrier();
    row_ranks<LOADS>{row, 1, score_of(limit)}.each([&](kiln_u64 rank) {
        if (rank > limit)
            return;
        kiln_u32 slot = kiln_lds_add(&lds.candidate_count, 1);
        if (slot < CAPACITY)
            lds.candidates[slot] = rank;
    });
    kiln_barrier();
    return lds.candidate_count;
}

/* Lists between K and CAPACITY candidates that include the K best, and returns how many. */
KILN_FUNCTION kiln_u32 find_candidates(scratch &lds, const topk_row &row)
{
    KILN_ROLLED
    for (bool sampled = true;; sampled = false) {
        kiln_u64 limit = ~0ULL;
        row_ranks<2> ranks = {row, sampled ? SAMPLE_STEP : 1, -KILN_INFINITY};
        if (row.count > CAPACITY)
            limit = lds.counts.select(ranks, sampled ? SAMPLE_LEAST : GROUP_TOPK,
                                      sampled ? SAMPLE_MOST : CAPACITY);
        kiln_u32 count = collect(lds, row, limit);
        if (!sampled || (count >= GROUP_TOPK && count <= CAPACITY))
            return kiln_min<kiln_u32>(count, CAPACITY);
    }
}

/* Puts the indices of K ranks into `chosen`, in ascending order. */
KILN_FUNCTION void sort_indices(scratch &lds, const candidate_ranks &best, int row_count)
{
    int shift = kiln_max(32 - kiln_leading_zeros(row_count - 1) - DIGIT_BITS, 0);
    kiln_u32 *bins = lds.counts.bins;
    best.each([&](kiln_u32 index) { kiln_lds_add(&bins[index >> shift], 1); });
    lds.counts.scan([&](kiln_u32 bin, kiln_u32 before, kiln_u32) { bins[bin] = before; });
    best.each(
        [&](kiln_u32 index) { lds.bucketed[kiln_lds_add(&bins[index >> shift], 1)] = index; });
    kiln_barrier(); /* Each bin now holds the index at which its bucket ends. */
    for (int i = kiln_thread(); i < GROUP_TOPK; i += THREADS) {
        kiln_u32 index = lds.bucketed[i], bucket = index >> shift;
        kiln_u32 start = bucket ? bins[bucket - 1] : 0, place = start;
        KILN_ROLLED
        for (kiln_u32 other = start; other < bins[bucket]; other++)
            place += lds.bucketed[other] < index;
        lds.chosen[place] = index;
    }
}

KILN_FUNCTION void choose(scratch &lds, const topk_row &row)
{
    lds.counts.clear();
    kiln_barrier();
    candidate_ranks best = {lds.candidates, find_candidates(lds, row), ~0ULL};
    best.limit = lds.counts.select(best, GROUP_TOPK, GROUP_TOPK);
    sort_indices(lds, best, row.count);
}

KILN_KERNEL_RESIDENT(THREADS, RESIDENT) void kpool_topk_tuned(topk_args args)
{
    KILN_SHARED scratch lds;
    topk_run_block(args, lds.chosen, [&](const topk_row &row) { choose(lds, row); });
}
