/*
 * A radix select on distinct 64-bit ranks, run by one thread block. If a bin holds too many ranks,
 * the select goes on to the next digit within that bin.
 */
#ifndef KPOOL_TOPK_SELECT_H
#define KPOOL_TOPK_SELECT_H

#include <kiln/device.h>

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

#endif
