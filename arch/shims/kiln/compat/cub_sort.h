/*
 * CUB's stable sorts across a thread block or a warp. All of them merge: each key finds its place
 * by a binary search of the neighbouring run, and the runs double until one is left.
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

template <class Number> using NumericTraits = Traits<Number>;

/* Takes a key's bits after TwiddleIn, and turns those of a float's -0 into those of +0. */
template <class Key, class Bits> KILN_INLINE Bits with_one_zero(Bits bits)
{
    return bits + (!__is_integral(Key) && bits == Traits<Key>::HIGH_BIT - 1);
}

/* The sorts share this. They find each key's place first, and then move keys and values once. */
template <class Key, int count, class Value, class Team> class TileSort
{
    template <class Item> using Exchange = TileExchange<Item, count, Team>;

  public:
    union TempStorage {
        typename Exchange<Key>::TempStorage keys;
        typename Exchange<Value>::TempStorage values;
    };

    KILN_INLINE TileSort(TempStorage &storage) : storage(storage) {}
    __device__ TileSort() : storage(own_storage<TileSort>()) {}

  protected:
    static constexpr int tile_size = Team::threads * count;

    /* Only the first `valid` keys are sorted. The others keep their places. */
    template <class Item, class Less>
    KILN_INLINE void find_ranks(const Item (&keys)[count], int (&ranks)[count], Less less,
                                int valid = tile_size)
    {
        Item *tile = (Item *)storage.keys.bytes;
        for (int i = 0; i < count; i++)
            ranks[i] = Team::rank() * count + i;
#pragma unroll 1
        for (int run = 1; run < tile_size; run *= 2) {
            for (int i = 0; i < count; i++)
                tile[ranks[i]] = keys[i];
            Team::sync();
#pragma unroll
            for (int i = 0; i < count; i++) {
                if (ranks[i] < valid)
                    ranks[i] = merged_rank(tile, keys[i], ranks[i], run, less, valid);
            }
            Team::sync();
        }
    }

    template <class Item>
    KILN_INLINE void place(Item (&items)[count], const int (&ranks)[count], bool striped = false)
    {
        Exchange<Item> exchange((typename Exchange<Item>::TempStorage &)storage);
        if (striped)
            exchange.ScatterToStriped(items, ranks);
        else
            exchange.ScatterToBlocked(items, ranks);
        Team::sync();
    }

  private:
    /* Returns a key's place once its run is merged with the next or the previous one. Of equal
     * keys, the earlier run's come first. */
    template <class Item, class Less>
    static KILN_INLINE int merged_rank(Item *tile, Item key, int rank, int run, Less &less,
                                       int valid)
    {
        bool is_later = rank & run;
        int other = (rank & -run) ^ run;
        auto precedes = [&](int index) {
            return is_later ? !less(key, tile[other + index])
                            : bool(less(tile[other + index], key));
        };
        return (rank & ~run) + count_passing(kiln_cuda::lesser(run, valid - other), precedes);
    }

    TempStorage &storage;
};

template <class Key, int count, class Value, class Team>
class TileMergeSort : public TileSort<Key, count, Value, Team>
{
    using Base = TileSort<Key, count, Value, Team>;

    template <class Less, class... Items>
    KILN_INLINE void sort(Less less, int valid, Key (&keys)[count], Items &...values)
    {
        int ranks[count];
        this->find_ranks(keys, ranks, less, kiln_cuda::lesser(valid, +Base::tile_size));
        this->place(keys, ranks);
        (this->place(values, ranks), ...);
    }

    static KILN_INLINE void pad(Key (&keys)[count], int valid, Key padding)
    {
        for (int i = 0; i < count; i++)
            keys[i] = Team::rank() * count + i < valid ? keys[i] : padding;
    }

  public:
    using Base::Base;

    template <class Less> KILN_INLINE void Sort(Key (&keys)[count], Less less)
    {
        sort(less, Base::tile_size, keys);
    }

    template <class Less>
    KILN_INLINE void Sort(Key (&keys)[count], Value (&values)[count], Less less)
    {
        sort(less, Base::tile_size, keys, values);
    }

    template <class Less>
    KILN_INLINE void Sort(Key (&keys)[count], Less less, int valid, Key padding)
    {
        pad(keys, valid, padding);
        sort(less, valid, keys);
    }

    template <class Less>
    KILN_INLINE void Sort(Key (&keys)[count], Value (&values)[count], Less less, int valid,
                          Key padding)
    {
        pad(keys, valid, padding);
        sort(less, valid, keys, values);
    }

    template <class... Arguments> KILN_INLINE void StableSort(Arguments &&...arguments)
    {
        Sort(arguments...);
    }
};

template <class Key, int size_x, int count, class Value = NullType, int size_y = 1, int size_z = 1>
using BlockMergeSort = TileMergeSort<Key, count, Value, BlockTeam<size_x, size_y, size_z>>;

template <class Key, int count, int width = kiln_cuda::warp_size, class Value = NullType>
using WarpMergeSort = TileMergeSort<Key, count, Value, WarpTeam<width>>;

template <class Key, int size_x, int count, class Value = NullType, int = 4, bool = true,
          BlockScanAlgorithm = BLOCK_SCAN_WARP_SCANS, int = 0, int size_y = 1, int size_z = 1>
class BlockRadixSort : public TileSort<Key, count, Value, BlockTeam<size_x, size_y, size_z>>
{
    using Base = typename BlockRadixSort::TileSort;
    using Bits = kiln_cuda::Bits<Key>;
    static constexpr int key_bits = 8 * sizeof(Key);

    template <class... Items>
    KILN_INLINE void sort(bool descending, bool striped, int begin_bit, int end_bit,
                          Key (&keys)[count], Items &...values)
    {
        Bits digits[count], mask = Bits(-1) >> (key_bits - end_bit) >> begin_bit << begin_bit;
        for (int i = 0; i < count; i++) {
            Bits bits = with_one_zero<Key>(Traits<Key>::TwiddleIn(kiln_cuda::bits_of(keys[i])));
            digits[i] = (descending ? ~bits : bits) & mask;
        }
        int ranks[count];
        this->find_ranks(digits, ranks, [](Bits a, Bits b) { return a < b; });
        this->place(keys, ranks, striped);
        (this->place(values, ranks, striped), ...);
    }

  public:
    using Base::Base;

#define KILN_SORT(name, descending, striped)                                            \
    KILN_INLINE void name(Key(&keys)[count], int begin_bit = 0, int end_bit = key_bits) \
    {                                                                                   \
        sort(descending, striped, begin_bit, end_bit, keys);                            \
    }                                                                                   \
    KILN_INLINE void name(Key(&keys)[count], Value(&values)[count], int begin_bit = 0,  \
                          int end_bit = key_bits)                                       \
    {                                                                                   \
        sort(descending, striped, begin_bit, end_bit, keys, values);                    \
    }

    KILN_SORT(Sort, false, false);
    KILN_SORT(SortDescending, true, false);
    KILN_SORT(SortBlockedToStriped, false, true);
    KILN_SORT(SortDescendingBlockedToStriped, true, true);

#undef KILN_SORT
};

} // namespace cub

#endif
