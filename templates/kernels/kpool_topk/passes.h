/*
 * A plain radix select, as passes over a row: clear, count once for each digit, tally and gather.
 * Each pass has TOPK_PARTS parts that may run in parallel, and must end before the next begins. The
 * reference launches the passes one by one, and the portable kernel puts barriers between them.
 */
#ifndef KPOOL_TOPK_PASSES_H
#define KPOOL_TOPK_PASSES_H

#include <kiln/eager.h>

#include "row.h"

enum { TOPK_PARTS = 256, TOPK_DIGITS = 4, TOPK_DIGIT_BITS = 8, TOPK_BINS = 1 << TOPK_DIGIT_BITS };

struct topk_counts {
    kiln_u32 bins[TOPK_DIGITS][TOPK_BINS];
    kiln_u32 better[TOPK_PARTS], tied[TOPK_PARTS];
};

/*
 * Where the K best keys end. `prefix` is the leading digits of the K-th best key, and `taken` is
 * how many of the keys with that prefix are among the K best.
 */
struct topk_cut {
    kiln_u32 prefix, taken;
};

KILN_FUNCTION struct topk_cut topk_cut_after(const struct topk_counts *counts, int digits, int k)
{
    struct topk_cut cut = {0, (kiln_u32)k};
    for (int digit = 0; digit < digits; digit++) {
        kiln_u32 bin = 0;
        for (; bin < TOPK_BINS - 1 && counts->bins[digit][bin] < cut.taken; bin++)
            cut.taken -= counts->bins[digit][bin];
        cut.prefix = cut.prefix << TOPK_DIGIT_BITS | bin;
    }
    return cut;
}

KILN_FUNCTION void topk_clear(struct topk_counts *counts, int part)
{
    for (int bin = part; bin < TOPK_BINS; bin += TOPK_PARTS)
        for (int digit = 0; digit < TOPK_DIGITS; digit++)
            counts->bins[digit][bin] = 0;
}

KILN_FUNCTION void topk_count(const struct topk_row *row, struct topk_counts *counts, int k,
                              int part, int digit)
{
    kiln_u32 prefix = topk_cut_after(counts, digit, k).prefix;
    for (kiln_i64 i = part; i < row->count; i += TOPK_PARTS) {
        kiln_u32 leading = topk_key(row->scores[i]) >> (TOPK_DIGITS - 1 - digit) * TOPK_DIGIT_BITS;
        if (leading >> TOPK_DIGIT_BITS == prefix)
            kiln_atomic_add(&counts->bins[digit][leading % TOPK_BINS], 1);
    }
}

/*
 * In tally and gather, each part takes a contiguous range of the row, so that ties are broken by
 * index and the output is in order. This returns where a part's range starts.
 */
KILN_FUNCTION int topk_part_start(const struct topk_row *row, int part)
{
    return (int)((kiln_i64)row->count * part / TOPK_PARTS);
}

KILN_FUNCTION void topk_tally(const struct topk_row *row, struct topk_counts *counts, int k,
                              int part)
{
    kiln_u32 last = topk_cut_after(counts, TOPK_DIGITS, k).prefix;
    kiln_u32 better = 0, tied = 0;
    for (int i = topk_part_start(row, part); i < topk_part_start(row, part + 1); i++) {
        better += topk_key(row->scores[i]) < last;
        tied += topk_key(row->scores[i]) == last;
    }
    counts->better[part] = better;
    counts->tied[part] = tied;
}

/* Writes this part's share of the K chosen pools, which end up in ascending order. */
KILN_FUNCTION void topk_gather(const struct topk_row *row, const struct topk_counts *counts, int k,
                               int part, kiln_u32 *chosen)
{
    struct topk_cut cut = topk_cut_after(counts, TOPK_DIGITS, k);
    kiln_u32 better = 0, tied = 0;
    for (int earlier = 0; earlier < part; earlier++) {
        better += counts->better[earlier];
        tied += counts->tied[earlier];
    }
    chosen += better + (tied < cut.taken ? tied : cut.taken);
    for (int i = topk_part_start(row, part); i < topk_part_start(row, part + 1); i++) {
        kiln_u32 key = topk_key(row->scores[i]);
        tied += key == cut.prefix;
        /* This must be one branch: with || and &&, ROCm 7.2 loses the increment after a tie. */
        if ((key < cut.prefix) | ((key == cut.prefix) & (tied <= cut.taken)))
            *chosen++ = (kiln_u32)i;
    }
}

#endif
