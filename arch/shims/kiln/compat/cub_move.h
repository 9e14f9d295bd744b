/* CUB's loads, stores and exchanges of a tile, of which each thread holds `count` items. */
#ifndef KILN_COMPAT_CUB_MOVE_H
#define KILN_COMPAT_CUB_MOVE_H

#include <kiln/compat/cub_threads.h>

namespace cub
{

/* A team is the threads that share a tile: a thread block or a logical warp. */
template <int size_x, int size_y, int size_z> struct BlockTeam {
    static constexpr int threads = size_x * size_y * size_z;
    static KILN_INLINE int rank() { return RowMajorTid(size_x, size_y, size_z); }
    static KILN_INLINE void sync() { __syncthreads(); }
};

template <int width> struct WarpTeam {
    static constexpr int threads = width;
    static KILN_INLINE int rank() { return kiln_cuda::lane() % width; }
    static KILN_INLINE void sync() { kiln_cuda::sync_warp(); }
};

/* Returns the storage that a type of collective uses if its caller gives none. */
template <class Collective> __device__ typename Collective::TempStorage &own_storage()
{
    __shared__ typename Collective::TempStorage storage;
    return storage;
}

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

/* Each warp has a part of the tile, within which its threads' items are striped. */
template <class Iterator, class Value, int count, class... Padding>
KILN_INLINE void LoadDirectWarpStriped(int rank, Iterator from, Value (&items)[count],
                                       int valid = __INT_MAX__, Padding... padding)
{
    int lane = rank % kiln_cuda::warp_size, start = (rank - lane) * count;
    LoadDirectStriped<kiln_cuda::warp_size>(lane, from + start, items, valid - start, padding...);
}

template <class Iterator, class Value, int count>
KILN_INLINE void StoreDirectWarpStriped(int rank, Iterator to, const Value (&items)[count],
                                        int valid = __INT_MAX__)
{
    int lane = rank % kiln_cuda::warp_size, start = (rank - lane) * count;
    StoreDirectStriped<kiln_cuda::warp_size>(lane, to + start, items, valid - start);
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

/* Rearranges a team's tile through shared memory. */
template <class Value, int count, class Team> class TileExchange
{
    using Items = Value[count];
    Value *tile;

    template <bool striped> KILN_INLINE void gather(Items &out)
    {
        Team::sync();
        TileAccess<Value, count, Team, striped>().Load(tile, out);
    }

  public:
    struct TempStorage {
        alignas(Value) char bytes[Team::threads * sizeof(Items)];
    };

    KILN_INLINE TileExchange(TempStorage &storage) : tile((Value *)storage.bytes) {}
    __device__ TileExchange() : TileExchange(own_storage<TileExchange>()) {}

#define KILN_IN_PLACE(name)             \
    KILN_INLINE void name(Items &items) \
    {                                   \
        name(items, items);             \
    }
#define KILN_EXCHANGE(name, to_striped)                                \
    KILN_INLINE void name(const Items &in, Items &out)                 \
    {                                                                  \
        TileAccess<Value, count, Team, !to_striped>().Store(tile, in); \
        gather<to_striped>(out);                                       \
    }                                                                  \
    KILN_IN_PLACE(name)
#define KILN_SCATTER(name, to_striped, is_guarded)                                       \
    template <class Rank>                                                                \
    KILN_INLINE void name(const Items &in, Items &out, const Rank(&ranks)[count])        \
    {                                                                                    \
        for (int i = 0; i < count; i++) {                                                \
            if (!is_guarded || ranks[i] >= 0)                                            \
                tile[ranks[i]] = in[i];                                                  \
        }                                                                                \
        gather<to_striped>(out);                                                         \
    }                                                                                    \
    template <class Rank> KILN_INLINE void name(Items &items, const Rank(&ranks)[count]) \
    {                                                                                    \
        name(items, items, ranks);                                                       \
    }

    KILN_EXCHANGE(BlockedToStriped, true);
    KILN_EXCHANGE(StripedToBlocked, false);
    KILN_SCATTER(ScatterToStriped, true, false);
    KILN_SCATTER(ScatterToStripedGuarded, true, true);
    KILN_SCATTER(ScatterToBlocked, false, false);

    KILN_INLINE void BlockedToWarpStriped(const Items &in, Items &out)
    {
        own_warp().BlockedToStriped(in, out);
    }
    KILN_INLINE void WarpStripedToBlocked(const Items &in, Items &out)
    {
        own_warp().StripedToBlocked(in, out);
    }
    KILN_IN_PLACE(BlockedToWarpStriped);
    KILN_IN_PLACE(WarpStripedToBlocked);

#undef KILN_IN_PLACE
#undef KILN_EXCHANGE
#undef KILN_SCATTER

  private:
    /* Returns the exchange within the caller's warp, on that warp's part of the tile. */
    KILN_INLINE auto own_warp()
    {
        constexpr int width = kiln_cuda::lesser(+Team::threads, +kiln_cuda::warp_size);
        static_assert(Team::threads % width == 0, "the thread block must have whole warps");
        using Warp = TileExchange<Value, count, WarpTeam<width>>;
        return Warp(((typename Warp::TempStorage *)tile)[Team::rank() / width]);
    }
};

template <class Value, int size_x, int count, bool = false, int size_y = 1, int size_z = 1>
using BlockExchange = TileExchange<Value, count, BlockTeam<size_x, size_y, size_z>>;

template <class Value, int count, int width = kiln_cuda::warp_size>
using WarpExchange = TileExchange<Value, count, WarpTeam<width>>;

/* Passes values between a thread block's threads. A result that has no source is left as it was. */
template <class Value, int size_x, int size_y = 1, int size_z = 1> class BlockShuffle
{
    using Team = BlockTeam<size_x, size_y, size_z>;
    Value *slots;

  public:
    struct TempStorage : Uninitialized<Value[Team::threads]> {
    };

    KILN_INLINE BlockShuffle(TempStorage &storage) : slots(storage.Alias()) {}
    __device__ BlockShuffle() : BlockShuffle(own_storage<BlockShuffle>()) {}

    KILN_INLINE void Offset(Value in, Value &out, int distance = 1)
    {
        slots[Team::rank()] = in;
        Team::sync();
        int source = Team::rank() + distance;
        if (source >= 0 && source < Team::threads)
            out = slots[source];
    }

    KILN_INLINE void Rotate(Value in, Value &out, unsigned distance = 1)
    {
        Offset(in, out, (Team::rank() + distance) % Team::threads - Team::rank());
    }

    /* The optional last argument receives the item that leaves the tile. */
    template <int count, class... Last>
    KILN_INLINE void Up(Value (&in)[count], Value (&out)[count], Last &...last)
    {
        Value leaving = in[count - 1];
        for (int i = count - 1; i > 0; i--)
            out[i] = in[i - 1];
        Offset(leaving, out[0], -1);
        ((last = slots[Team::threads - 1]), ...);
    }

    template <int count, class... First>
    KILN_INLINE void Down(Value (&in)[count], Value (&out)[count], First &...first)
    {
        Value leaving = in[0];
        for (int i = 0; i < count - 1; i++)
            out[i] = in[i + 1];
        Offset(leaving, out[count - 1], 1);
        ((first = slots[0]), ...);
    }
};

} // namespace cub

#endif
