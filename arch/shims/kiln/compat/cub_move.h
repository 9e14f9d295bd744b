/* CUB's loads, stores and exchanges of a tile, of which each thread holds `count` items. */
#ifndef KILN_COMPAT_CUB_MOVE_H
#define KILN_COMPAT_CUB_MOVE_H

#include <kiln/compat/cub_block.h>

namespace cub
{

/* A team is the threads that share a tile: a thread block or a logical warp. */
template <int size_x, int size_y, int size_z> struct BlockTeam {
    static constexpr int threads = size_x * size_y * size_z;
    static KILN_INLINE int rank() { return RowMajorTid(size_x, size_y, size_z); }
};

template <int width> struct WarpTeam {
    static constexpr int threads = width;
    static KILN_INLINE int rank() { return kiln_cuda::lane() % width; }
};

/*
 * Returns the index of a thread's item in the tile. If `threads` is 0 the arrangement is blocked,
 * so a thread's items are neighbours. Otherwise it is striped, and they are `threads` apart.
 */
template <int threads, int count> KILN_INLINE int place_in_tile(int rank, int item)
{
    return threads ? item * threads + rank : rank * count + item;
}

template <int threads, class Iterator, class Value, int count>
KILN_INLINE void LoadDirectStriped(int rank, Iterator from, Value (&items)[count],
                                   int valid = __INT_MAX__)
{
    for (int i = 0; i < count; i++) {
        if (place_in_tile<threads, count>(rank, i) < valid)
            items[i] = from[place_in_tile<threads, count>(rank, i)];
    }
}

template <int threads, class Iterator, class Value, int count>
KILN_INLINE void LoadDirectStriped(int rank, Iterator from, Value (&items)[count], int valid,
                                   kiln_cuda::Converted<Value> padding)
{
    for (Value &item : items)
        item = padding;
    LoadDirectStriped<threads>(rank, from, items, valid);
}

template <int threads, class Iterator, class Value, int count>
KILN_INLINE void StoreDirectStriped(int rank, Iterator to, const Value (&items)[count],
                                    int valid = __INT_MAX__)
{
    for (int i = 0; i < count; i++) {
        if (place_in_tile<threads, count>(rank, i) < valid)
            to[place_in_tile<threads, count>(rank, i)] = items[i];
    }
}

template <class... Arguments> KILN_INLINE void LoadDirectBlocked(Arguments &&...arguments)
{
    LoadDirectStriped<0>(arguments...);
}

template <class... Arguments> KILN_INLINE void StoreDirectBlocked(Arguments &&...arguments)
{
    StoreDirectStriped<0>(arguments...);
}

/*
 * Loads or stores a tile. After the items, a call may give how many of the tile's are valid, and a
 * load may then give a value for the rest. `has_barrier` stands for CUB's algorithms that transpose
 * across the thread block, whose barrier lets a kernel work in place.
 */
template <class Value, int count, class Team, bool striped, bool has_barrier = false>
struct TileAccess : WithoutStorage {
    using WithoutStorage::WithoutStorage;

    template <class Iterator, class... Limit>
    KILN_INLINE void Load(Iterator from, Value (&items)[count], Limit... limit)
    {
        LoadDirectStriped<striped ? Team::threads : 0>(Team::rank(), from, items, limit...);
        if (has_barrier)
            __syncthreads();
    }

    template <class Iterator, class... Limit>
    KILN_INLINE void Store(Iterator to, const Value (&items)[count], Limit... limit)
    {
        if (has_barrier)
            __syncthreads();
        StoreDirectStriped<striped ? Team::threads : 0>(Team::rank(), to, items, limit...);
    }
};

template <class Value, int size_x, int count, BlockLoadAlgorithm algorithm = BLOCK_LOAD_DIRECT,
          int size_y = 1, int size_z = 1>
using BlockLoad = TileAccess<Value, count, BlockTeam<size_x, size_y, size_z>,
                             algorithm == BLOCK_LOAD_STRIPED, algorithm == BLOCK_LOAD_TRANSPOSE>;

template <class Value, int size_x, int count, BlockStoreAlgorithm algorithm = BLOCK_STORE_DIRECT,
          int size_y = 1, int size_z = 1>
using BlockStore = TileAccess<Value, count, BlockTeam<size_x, size_y, size_z>,
                              algorithm == BLOCK_STORE_STRIPED, algorithm == BLOCK_STORE_TRANSPOSE>;

template <class Value, int count, WarpLoadAlgorithm algorithm = WARP_LOAD_DIRECT,
          int width = kiln_cuda::warp_size>
using WarpLoad = TileAccess<Value, count, WarpTeam<width>, algorithm == WARP_LOAD_STRIPED>;

template <class Value, int count, WarpStoreAlgorithm algorithm = WARP_STORE_DIRECT,
          int width = kiln_cuda::warp_size>
using WarpStore = TileAccess<Value, count, WarpTeam<width>, algorithm == WARP_STORE_STRIPED>;

template <class Value, int size_x, int count, bool = false, int size_y = 1, int size_z = 1>
class BlockExchange
{
    using Team = BlockTeam<size_x, size_y, size_z>;
    using Items = Value[count];
    Value *tile;

    template <bool striped> KILN_INLINE void gather(Items &out)
    {
        __syncthreads();
        TileAccess<Value, count, Team, striped>().Load(tile, out);
    }

    template <class Rank> KILN_INLINE void scatter(const Items &in, const Rank (&ranks)[count])
    {
        for (int i = 0; i < count; i++)
            tile[ranks[i]] = in[i];
    }

  public:
    struct TempStorage {
        alignas(Value) char bytes[Team::threads * sizeof(Items)];
    };

    KILN_INLINE BlockExchange(TempStorage &storage) : tile((Value *)storage.bytes) {}

#define KILN_EXCHANGE(name, to_striped)                                \
    KILN_INLINE void name(const Items &in, Items &out)                 \
    {                                                                  \
        TileAccess<Value, count, Team, !to_striped>().Store(tile, in); \
        gather<to_striped>(out);                                       \
    }                                                                  \
    KILN_INLINE void name(Items &items)                                \
    {                                                                  \
        name(items, items);                                            \
    }
#define KILN_SCATTER(name, to_striped)                                                   \
    template <class Rank>                                                                \
    KILN_INLINE void name(const Items &in, Items &out, const Rank(&ranks)[count])        \
    {                                                                                    \
        scatter(in, ranks);                                                              \
        gather<to_striped>(out);                                                         \
    }                                                                                    \
    template <class Rank> KILN_INLINE void name(Items &items, const Rank(&ranks)[count]) \
    {                                                                                    \
        name(items, items, ranks);                                                       \
    }

    KILN_EXCHANGE(BlockedToStriped, true);
    KILN_EXCHANGE(StripedToBlocked, false);
    KILN_SCATTER(ScatterToStriped, true);
    KILN_SCATTER(ScatterToBlocked, false);

#undef KILN_EXCHANGE
#undef KILN_SCATTER
};

} // namespace cub

#endif
