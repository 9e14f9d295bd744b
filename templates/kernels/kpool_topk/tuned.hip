/*
 * Top-k that usually reads the row only once. A sample of the row suggests a limit that a few more
 * than K scores pass. Those candidates go to LDS, where a radix select finds the K best, and a
 * bucket sort orders them by index. If too few or too many pass, a select on the whole row gives a
 * limit that is sure to work.
 *
 * A rank has a score's key in its upper 32 bits, and the score's index in its lower 32. So the best
 * score has the lowest rank, the lower index wins a tie, and no two ranks are equal.
 */
#include "block.h"

/* ---- Sets of ranks. A thread block visits a set together, by calling its each(visit). ---- */

typedef kiln_vector<float> quad;

/* Returns the score that a rank's key stands for, or NaN if no number has that key. */
KILN_FUNCTION float score_of(kiln_u64 rank)
{
    kiln_u32 key = rank >> 32;
    return kiln_bits_float(key < 0x80000000U ? 0x7fffffffU - key : key);
}

/*
 * The ranks of a row's scores that are not below `floor`. The row is read in aligned quads of four
 * scores, and only one quad in `step` is read. A thread has Loads quads in flight at a time.
 */
template <int Loads> struct row_ranks {
    const topk_row &row;
    int step;
    float floor;

    template <typename Visit> KILN_METHOD void offer(float score, kiln_u32 index, Visit visit) const
    {
        if (!(score < floor))
            visit((kiln_u64)topk_key(score) << 32 | index);
    }

    /* Offers up to Loads quads, `stride` scores apart, from `first` to before `end`. */
    template <typename Visit>
    KILN_METHOD void offer_quads(kiln_u32 first, kiln_u32 stride, kiln_u32 end, Visit visit) const
    {
        quad scores[Loads];
        KILN_UNROLL
        for (int i = 0; i < Loads; i++)
            scores[i] = kiln_load(row.scores + kiln_min(first + i * stride, end - quad::count));
        KILN_UNROLL
        for (int i = 0; i < Loads; i++, first += stride) {
            if (first >= end)
                return;
            KILN_UNROLL
            for (int e = 0; e < quad::count; e++)
                offer(scores[i][e], first + e, visit);
        }
    }

    template <typename Visit> KILN_METHOD void each(Visit visit) const
    {
        kiln_u32 thread = kiln_thread(), apart = step * quad::count;
        kiln_u32 head = -(kiln_u64)row.scores % sizeof(quad) / sizeof(float);
        kiln_u32 body = (row.count - head) / quad::count * quad::count;
        KILN_ROLLED
        for (kiln_u32 at = thread * apart; at < body; at += Loads * THREADS * apart)
            offer_quads(head + at, THREADS * apart, head + body, visit);
        kiln_u32 edge = thread < head ? thread : thread + body;
        if (edge < (kiln_u32)row.count)
            offer(row.scores[edge], edge, visit);
    }
};

/* The ranks in a list that are at or below `limit`. */
struct candidate_ranks {
    const kiln_u64 *ranks;
    kiln_u32 count;
    kiln_u64 limit;

    template <typename Visit> KILN_METHOD void each(Visit visit) const
    {
        KILN_ROLLED
        for (kiln_u32 i = kiln_thread(); i < count; i += THREADS)
            if (ranks[i] <= limit)
                visit(ranks[i]);
    }
};

/* ---- A radix select. If a bin holds too many ranks, it goes on to their next digit. ---- */

constexpr int DIGIT_BITS = 11;
constexpr int BINS = 1 << DIGIT_BITS;
constexpr int THREAD_BINS = BINS / THREADS;
constexpr int WAVES = THREADS / KILN_WAVE_SIZE;

/* A histogram lives in LDS, and the whole thread block must call its methods together. */
struct histogram {
    alignas(16) kiln_u32 bins[BINS];
    kiln_u32 wave_totals[WAVES];
    struct {
        kiln_u32 bin, before, size;
    } found;

    KILN_METHOD void clear()
    {
        KILN_UNROLL
        for (int i = 0; i < THREAD_BINS; i++)
            bins[kiln_thread() * THREAD_BINS + i] = 0;
    }

    /*
     * Calls visit(bin, before, size) for each bin, from the thread that clears that bin. `before`
     * is the total of the lower bins. The scan starts and ends with a barrier.
     */
    template <typename Visit> KILN_METHOD void scan(Visit visit)
    {
        kiln_barrier();
        kiln_u32 sizes[THREAD_BINS], own = 0;
        KILN_UNROLL
        for (int i = 0; i < THREAD_BINS; i++)
            own += sizes[i] = bins[kiln_thread() * THREAD_BINS + i];
        kiln_u32 before = block_sum_before(own);
        KILN_UNROLL
        for (int i = 0; i < THREAD_BINS; before += sizes[i++])
            visit(kiln_thread() * THREAD_BINS + i, before, sizes[i]);
        kiln_barrier();
    }

    KILN_METHOD kiln_u32 block_sum_before(kiln_u32 own)
    {
        kiln_u32 sum = kiln_wave_prefix_sum(own);
        int own_wave = kiln_wave();
        if (kiln_lane() == KILN_WAVE_SIZE - 1)
            wave_totals[own_wave] = sum;
        kiln_barrier();
        KILN_UNROLL
        for (int wave = 0; wave < WAVES - 1; wave++)
            sum += wave < own_wave ? wave_totals[wave] : 0;
        return sum - own;
    }

    /*
     * Returns a limit such that between `least` and `most` ranks are at or below it. The set must
     * hold at least `least` ranks. The bins must be clear before the call, and are clear after it.
     */
    template <typename Ranks>
    KILN_METHOD kiln_u64 select(const Ranks &ranks, kiln_u32 least, kiln_u32 most)
    {
        kiln_u64 low = 0, span = ~0ULL; /* The limit lies from low to low + span. */
        kiln_u32 below = 0;             /* The number of ranks below `low`. */
        for (int shift = 64 - DIGIT_BITS;; shift = kiln_max(shift - DIGIT_BITS, 0)) {
            ranks.each([&](kiln_u64 rank) {
                if (rank - low <= span)
                    kiln_lds_add(&bins[(rank - low) >> shift], 1);
            });
            scan([&](kiln_u32 bin, kiln_u32 before, kiln_u32 size) {
                bins[bin] = 0;
                if (below + before < least && least <= below + before + size)
                    found = {bin, before, size};
            });
            low += (kiln_u64)found.bin << shift;
            span = (1ULL << shift) - 1;
            below += found.before;
            if (below + found.size <= most || shift == 0)
                return low + span;
        }
    }
};

/* ---- The kernel ---- */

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
