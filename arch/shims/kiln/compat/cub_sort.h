/*
 * CUB's stable sort across a thread block. Each item finds its rank by counting the items that
 * precede it, so a thread's time grows with the size of the whole tile.
 */
#ifndef KILN_COMPAT_CUB_SORT_H
#define KILN_COMPAT_CUB_SORT_H

#include <kiln/compat/cub_move.h>

namespace cub
{

/* Maps a number's bits to unsigned bits that sort as the numbers do, and back. */
template <class Number> struct Traits {
    using UnsignedBits = kiln_cuda::Bits<Number>;
    static constexpr UnsignedBits HIGH_BIT = UnsignedBits(1) << (8 * sizeof(Number) - 1);

    static KILN_INLINE UnsignedBits TwiddleIn(UnsignedBits bits)
    {
        return bits ^ flips(bits & HIGH_BIT);
    }
    static KILN_INLINE UnsignedBits TwiddleOut(UnsignedBits bits)
    {
        return bits ^ flips(!(bits & HIGH_BIT));
    }

  private:
    static KILN_INLINE UnsignedBits flips(bool is_negative)
    {
        if constexpr (__is_integral(Number))
            return kiln_cuda::Limits<Number>::is_signed ? HIGH_BIT : 0;
        else
            return is_negative ? UnsignedBits(-1) : HIGH_BIT;
    }
};

template <class Key, int size_x, int count, class Value = NullType, int = 4, bool = true,
          BlockScanAlgorithm = BLOCK_SCAN_WARP_SCANS, int = 0, int size_y = 1, int size_z = 1>
class BlockRadixSort
{
    using Bits = kiln_cuda::Bits<Key>;
    using Team = BlockTeam<size_x, size_y, size_z>;
    template <class Item>
    using Exchange = BlockExchange<Item, size_x, count, false, size_y, size_z>;
    static constexpr int key_bits = 8 * sizeof(Key);

    /* Returns bits that sort as the keys do. A float's +0 and -0 give the same bits. */
    static KILN_INLINE Bits ordered(Key key)
    {
        Bits bits = kiln_cuda::bits_of(key);
        bool is_negative_zero = !__is_integral(Key) && bits == Traits<Key>::HIGH_BIT;
        return Traits<Key>::TwiddleIn(is_negative_zero ? 0 : bits);
    }

    KILN_INLINE void find_ranks(const Key (&keys)[count], int (&ranks)[count], bool descending,
                                int begin_bit, int end_bit)
    {
        Bits own[count], *all = (Bits *)storage.keys.bytes;
        Bits mask = Bits(-1) >> (key_bits - end_bit) >> begin_bit << begin_bit;
        int first = Team::rank() * count;
        for (int i = 0; i < count; i++)
            all[first + i] = own[i] = (descending ? ~ordered(keys[i]) : ordered(keys[i])) & mask;
        __syncthreads();
        for (int other = 0; other < Team::threads * count; other++) {
            for (int i = 0; i < count; i++)
                ranks[i] += all[other] < own[i] || (all[other] == own[i] && other < first + i);
        }
    }

    template <class Item>
    KILN_INLINE void place(Item (&items)[count], const int (&ranks)[count], bool striped)
    {
        Exchange<Item> exchange((typename Exchange<Item>::TempStorage &)storage);
        __syncthreads();
        if (striped)
            exchange.ScatterToStriped(items, ranks);
        else
            exchange.ScatterToBlocked(items, ranks);
    }

  public:
    union TempStorage {
        typename Exchange<Key>::TempStorage keys;
        typename Exchange<Value>::TempStorage values;
    };

    KILN_INLINE BlockRadixSort(TempStorage &storage) : storage(storage) {}

#define KILN_SORT(name, descending, striped)                                            \
    KILN_INLINE void name(Key(&keys)[count], int begin_bit = 0, int end_bit = key_bits) \
    {                                                                                   \
        int ranks[count] = {};                                                          \
        find_ranks(keys, ranks, descending, begin_bit, end_bit);                        \
        place(keys, ranks, striped);                                                    \
    }                                                                                   \
    KILN_INLINE void name(Key(&keys)[count], Value(&values)[count], int begin_bit = 0,  \
                          int end_bit = key_bits)                                       \
    {                                                                                   \
        int ranks[count] = {};                                                          \
        find_ranks(keys, ranks, descending, begin_bit, end_bit);                        \
        place(keys, ranks, striped);                                                    \
        place(values, ranks, striped);                                                  \
    }

    KILN_SORT(Sort, false, false);
    KILN_SORT(SortDescending, true, false);
    KILN_SORT(SortBlockedToStriped, false, true);
    KILN_SORT(SortDescendingBlockedToStriped, true, true);

#undef KILN_SORT

  private:
    TempStorage &storage;
};

} // namespace cub

#endif
