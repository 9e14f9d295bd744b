/* CUB's collectives that count a thread block's items: histograms, and ranks by a digit. */
#ifndef KILN_COMPAT_CUB_COUNTS_H
#define KILN_COMPAT_CUB_COUNTS_H

#include <kiln/compat/cub_sort.h>

namespace cub
{

template <class Value, int size_x, int count, int bins,
          BlockHistogramAlgorithm algorithm = BLOCK_HISTO_SORT, int size_y = 1, int size_z = 1>
class BlockHistogram : public WithoutStorage
{
    using Team = BlockTeam<size_x, size_y, size_z>;

  public:
    using WithoutStorage::WithoutStorage;

    template <class Counter> KILN_INLINE void InitHistogram(Counter *histogram)
    {
        for (int bin = Team::rank(); bin < bins; bin += Team::threads)
            histogram[bin] = 0;
    }

    /* CUB's algorithm that sorts has barriers before its sums, and then one thread adds to a bin.
     */
    template <class Counter> KILN_INLINE void Composite(Value (&items)[count], Counter *histogram)
    {
        if (algorithm == BLOCK_HISTO_SORT)
            Team::sync();
        for (Value item : items)
            __hip_atomic_fetch_add(histogram + item, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
        if (algorithm == BLOCK_HISTO_SORT)
            Team::sync();
    }

    template <class Counter> KILN_INLINE void Histogram(Value (&items)[count], Counter *histogram)
    {
        InitHistogram(histogram);
        Team::sync();
        Composite(items, histogram);
    }
};

/* Takes a digit from a key's bits after Traits::TwiddleIn. A float's -0 gives the digits of +0. */
template <class Key> struct BFEDigitExtractor {
    using UnsignedBits = typename Traits<Key>::UnsignedBits;
    unsigned start, length;

    KILN_INLINE explicit BFEDigitExtractor(unsigned start = 0, unsigned length = 0)
        : start(start), length(length)
    {
    }
    KILN_INLINE unsigned Digit(UnsignedBits bits) const
    {
        return BFE(with_one_zero<Key>(bits), start, length);
    }
};

template <class Key> using ShiftDigitExtractor = BFEDigitExtractor<Key>;

/*
 * Gives each key its place in a stable sort by one digit. Each thread counts its keys of each
 * digit, and a scan of those counters, digit by digit, then tells how many keys come before them.
 */
template <int size_x, int digit_bits, bool descending, bool = true,
          BlockScanAlgorithm = BLOCK_SCAN_WARP_SCANS, int = 0, int size_y = 1, int size_z = 1>
class BlockRadixRank
{
    using Team = BlockTeam<size_x, size_y, size_z>;
    using Scan = BlockScan<int, size_x, BLOCK_SCAN_WARP_SCANS, size_y, size_z>;
    static constexpr int digits = 1 << digit_bits;

  public:
    static constexpr int BINS_TRACKED_PER_THREAD = DivideAndRoundUp(digits, +Team::threads);

    struct TempStorage {
        unsigned short counters[digits * Team::threads];
        typename Scan::TempStorage scan;
    };

    KILN_INLINE BlockRadixRank(TempStorage &storage) : storage(storage) {}
    __device__ BlockRadixRank() : storage(own_storage<BlockRadixRank>()) {}

    template <class Bits, int count, class Extractor>
    KILN_INLINE void RankKeys(Bits (&keys)[count], int (&ranks)[count], Extractor extractor)
    {
        static_assert(count * Team::threads < 1 << 16, "a tile must have fewer than 65536 keys");
        for (int digit = 0; digit < digits; digit++)
            counter(digit, Team::rank()) = 0;
        for (int i = 0; i < count; i++)
            ranks[i] = counter(extractor.Digit(keys[i]), Team::rank())++;
        Team::sync();
        scan_counters();
        Team::sync();
        for (int i = 0; i < count; i++)
            ranks[i] += counter(extractor.Digit(keys[i]), Team::rank());
    }

    /* Also gives the number of keys that come before each digit that the thread tracks. */
    template <class Bits, int count, class Extractor>
    KILN_INLINE void RankKeys(Bits (&keys)[count], int (&ranks)[count], Extractor extractor,
                              int (&keys_before)[BINS_TRACKED_PER_THREAD])
    {
        RankKeys(keys, ranks, extractor);
        int first = Team::rank() * BINS_TRACKED_PER_THREAD;
        for (int i = 0; i < BINS_TRACKED_PER_THREAD && first + i < digits; i++)
            keys_before[i] = counter(first + i, 0);
    }

  private:
    KILN_INLINE unsigned short &counter(int digit, int thread)
    {
        return storage.counters[(descending ? digits - 1 - digit : digit) * Team::threads + thread];
    }

    KILN_INLINE void scan_counters()
    {
        unsigned short *segment = storage.counters + Team::rank() * digits;
        int sum = 0;
        for (int i = 0; i < digits; i++)
            sum += segment[i];
        Scan(storage.scan).ExclusiveSum(sum, sum);
        for (int i = 0; i < digits; i++) {
            int counted = segment[i];
            segment[i] = sum;
            sum += counted;
        }
    }

    TempStorage &storage;
};

} // namespace cub

#endif
