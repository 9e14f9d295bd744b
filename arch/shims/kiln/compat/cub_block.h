/*
 * CUB's reductions and scans across a thread block. Each algorithm combines the values in the same
 * order as CUB's, so that sums of floats round alike. Each also has the same barriers, since those
 * decide which threads may call it, and whether its storage may be used again at once.
 */
#ifndef KILN_COMPAT_CUB_BLOCK_H
#define KILN_COMPAT_CUB_BLOCK_H

#include <kiln/compat/cub_warp.h>

namespace cub
{

#include <kiln/names/cub_algorithms.h>

/*
 * The base of the collective Self: the thread block's shape, and its shared memory. In a raking
 * algorithm each thread has a slot there, and each thread of the first warp (a raker) combines one
 * segment of the slots. In the other algorithms each warp has a slot.
 */
template <class Self, class Value, bool raking, int size_x, int size_y, int size_z>
class BlockCollective
{
  protected:
    static constexpr int threads = size_x * size_y * size_z, width = kiln_cuda::warp_size;
    static constexpr int warps = (threads + width - 1) / width;
    using Layout = BlockRakingLayout<Value, threads>;

  public:
    struct TempStorage {
        typename kiln_cuda::Choose<raking, typename Layout::TempStorage,
                                   Uninitialized<Value[warps]>>::Type slots;
        Uninitialized<Value> for_all;
    };

    KILN_INLINE BlockCollective(TempStorage &storage) : storage(&storage) {}

    /* Without a storage from the caller, each type of collective uses one of its own. */
    __device__ BlockCollective()
    {
        __shared__ TempStorage own;
        storage = &own;
    }

    static KILN_INLINE int rank() { return RowMajorTid(size_x, size_y, size_z); }

  protected:
    KILN_INLINE Value &warp_slot(int warp) { return storage->slots.Alias()[warp]; }
    KILN_INLINE Value &thread_slot(int thread)
    {
        return *Layout::PlacementPtr(storage->slots, thread);
    }

    /* Combines the slots of the calling raker's segment, as far as they are below `valid`. */
    template <class Combine> KILN_INLINE Value rake(Combine combine, int valid)
    {
        const Value *segment = Layout::RakingPtr(storage->slots, rank());
        Value value = segment[0];
        for (int i = 1; i < Layout::SEGMENT_LENGTH; i++) {
            if (rank() * Layout::SEGMENT_LENGTH + i < valid)
                value = combine(value, segment[i]);
        }
        return value;
    }

    TempStorage *storage;
};

/* Combines one thread's items. CUB sums floats in pairs, and all else from left to right. */
template <class Value, int count, class Combine>
KILN_INLINE Value reduce_items(const Value (&items)[count], Combine combine)
{
    if constexpr (__is_same(Value, float) && __is_same(Combine, Sum)) {
        float sums[count];
        __builtin_memcpy(sums, items, sizeof sums);
#pragma unroll
        for (int step = 1; step < count; step *= 2) {
#pragma unroll
            for (int i = 0; i + step < count; i += 2 * step)
                sums[i] += sums[i + step];
        }
        return sums[0];
    } else {
        Value value = items[0];
        for (int i = 1; i < count; i++)
            value = combine(value, items[i]);
        return value;
    }
}

/* Only the first thread receives the result. */
template <class Value, int size_x, BlockReduceAlgorithm algorithm = BLOCK_REDUCE_WARP_REDUCTIONS,
          int size_y = 1, int size_z = 1>
class BlockReduce
    : public BlockCollective<BlockReduce<Value, size_x, algorithm, size_y, size_z>, Value,
                             algorithm != BLOCK_REDUCE_WARP_REDUCTIONS, size_x, size_y, size_z>
{
    using Base = typename BlockReduce::BlockCollective;
    using Base::rake, Base::rank, Base::thread_slot, Base::warp_slot;
    using Base::threads, Base::warps, Base::width;
    using typename Base::Layout;

  public:
    using Base::Base;

    template <class Combine>
    KILN_INLINE Value Reduce(Value value, Combine combine, int valid = threads)
    {
        valid = kiln_cuda::lesser(valid, +threads);
        if constexpr (algorithm == BLOCK_REDUCE_WARP_REDUCTIONS)
            return by_warps(value, combine, valid);
        else if constexpr (warps == 1)
            return WarpReduce<Value, threads>().Reduce(value, combine, valid);
        else if (algorithm == BLOCK_REDUCE_RAKING || valid < warps * width)
            return by_raking(value, combine, valid);
        else
            return by_commutative_raking(value, combine);
    }

    template <int count, class Combine>
    KILN_INLINE Value Reduce(Value (&values)[count], Combine combine)
    {
        return Reduce(reduce_items(values, combine), combine);
    }

    KILN_INLINE Value Sum(Value value, int valid = threads)
    {
        return Reduce(value, cub::Sum(), valid);
    }
    template <int count> KILN_INLINE Value Sum(Value (&values)[count])
    {
        return Reduce(values, cub::Sum());
    }

  private:
    template <class Combine> KILN_INLINE Value by_warps(Value value, Combine combine, int valid)
    {
        unsigned warp = unsigned(rank()) / width;
        bool is_full = threads % width == 0 && kiln_cuda::is_certain(valid == threads);
        value =
            WarpReduce<Value>().Reduce(value, combine, is_full ? width : valid - int(warp) * width);
        if (rank() % width == 0)
            warp_slot(warp) = value;
        __syncthreads();
        if (rank() == 0) {
            for (int other = 1; other * width < valid; other++)
                value = combine(value, warp_slot(other));
        }
        return value;
    }

    template <class Combine> KILN_INLINE Value by_raking(Value value, Combine combine, int valid)
    {
        thread_slot(rank()) = value;
        __syncthreads();
        if (rank() >= Layout::RAKING_THREADS)
            return value;
        int rakers = (valid + Layout::SEGMENT_LENGTH - 1) / Layout::SEGMENT_LENGTH;
        return WarpReduce<Value>().Reduce(rake(combine, valid), combine, rakers);
    }

    /* Each thread of the first warp combines its own value with a share of the other warps'. */
    template <class Combine> KILN_INLINE Value by_commutative_raking(Value value, Combine combine)
    {
        thread_slot(rank()) = value;
        __syncthreads();
        if (rank() >= width)
            return value;
        Uninitialized<Value[warps]> items;
        items.Alias()[0] = value;
        for (int i = 1; i < warps; i++)
            items.Alias()[i] = thread_slot(width + rank() * (warps - 1) + i - 1);
        return WarpReduce<Value>().Reduce(reduce_items(items.Alias(), combine), combine, width);
    }
};

/* Tells whether a scan rakes. It does unless warp scans are asked for and all warps are full. */
constexpr bool scan_rakes(BlockScanAlgorithm algorithm, int threads)
{
    return algorithm != BLOCK_SCAN_WARP_SCANS || threads % kiln_cuda::warp_size != 0;
}

template <class Value, int size_x, BlockScanAlgorithm algorithm = BLOCK_SCAN_RAKING, int size_y = 1,
          int size_z = 1>
class BlockScan : public BlockCollective<BlockScan<Value, size_x, algorithm, size_y, size_z>, Value,
                                         scan_rakes(algorithm, (size_x * size_y * size_z)), size_x,
                                         size_y, size_z>
{
    using Base = typename BlockScan::BlockCollective;
    using Base::rake, Base::rank, Base::storage, Base::thread_slot, Base::warp_slot;
    using Base::threads, Base::warps, Base::width;
    using typename Base::Layout;

  public:
    using Base::Base;

    /*
     * `in` and `out` are each a value or an array. The optional last argument either receives the
     * total, or is a function that the first warp calls with the total to get a prefix for the
     * whole thread block. The first template argument lets a caller give the number of items.
     */
    template <int = 0, class In, class Items, class Combine, class... Total>
    KILN_INLINE void InclusiveScan(const In &in, Items &out, Combine combine, Total &...total)
    {
        scan<true>(in, out, Prefix<Combine>{combine}, total...);
    }

    template <int = 0, class In, class Items, class Combine, class... Total>
    KILN_INLINE void ExclusiveScan(const In &in, Items &out, Value initial, Combine combine,
                                   Total &...total)
    {
        scan<false>(in, out, Prefix<Combine>{combine, false, initial}, total...);
    }

    template <int = 0, class In, class Items, class Combine, class Callback,
              class = decltype(&Callback::operator())>
    KILN_INLINE void ExclusiveScan(const In &in, Items &out, Combine combine, Callback &callback)
    {
        scan<false>(in, out, Prefix<Combine>{combine}, callback);
    }

    template <int = 0, class In, class Items, class... Total>
    KILN_INLINE void InclusiveSum(const In &in, Items &out, Total &...total)
    {
        InclusiveScan(in, out, Sum(), total...);
    }

    template <int = 0, class In, class Items, class... Total>
    KILN_INLINE void ExclusiveSum(const In &in, Items &out, Total &...total)
    {
        ExclusiveScan(in, out, Value{}, Sum(), total...);
    }

  private:
    /* A running result. It starts out empty, since the operator's identity is not known. */
    template <class Combine> struct Prefix {
        Combine combine;
        bool empty = true;
        Value value;

        KILN_INLINE void add(Value next)
        {
            value = empty ? next : combine(value, next);
            empty = false;
        }

        /* Adds an item, and returns what a scan gives for it. */
        template <bool inclusive> KILN_INLINE Value step(Value item)
        {
            Value before = value;
            add(item);
            return inclusive ? value : before;
        }
    };

    template <class... Total> static constexpr bool is_callback = (!__is_same(Total, Value) || ...);

    /* In the functions below, `start` holds the operator and any initial value. */
    template <bool inclusive, class Start, class... Total>
    KILN_INLINE void scan(Value in, Value &out, Start start, Total &...total)
    {
        out = scan_threads<inclusive>(in, start, total...);
    }

    template <bool inclusive, int count, class Start, class... Total>
    KILN_INLINE void scan(const Value (&in)[count], Value (&out)[count], Start start,
                          Total &...total)
    {
        if constexpr (count == 1) {
            out[0] = scan_threads<inclusive>(in[0], start, total...);
        } else {
            Start prefix{start.combine, start.empty && !is_callback<Total...> && rank() == 0,
                         scan_threads<false>(reduce_items(in, start.combine), start, total...)};
            for (int i = 0; i < count; i++)
                out[i] = prefix.template step<inclusive>(in[i]);
        }
    }

    template <bool inclusive, class Start, class... Total>
    KILN_INLINE Value scan_threads(Value value, Start start, Total &...total)
    {
        if constexpr (!scan_rakes(algorithm, threads))
            return by_warps<inclusive>(value, start, total...);
        else if constexpr (warps == 1)
            return scan_first_warp<inclusive>(value, start, total...).value;
        else
            return by_raking<inclusive>(value, start, total...);
    }

    /* Scans one value from each raker. The result is empty if nothing precedes the raker. */
    template <bool inclusive, class Start, class... Total>
    KILN_INLINE Start scan_first_warp(Value value, Start start, Total &...total)
    {
        WarpScan<Value, Layout::RAKING_THREADS> rakers;
        Value all = value;
        rakers.InclusiveScan(value, value, start.combine, all);
        if constexpr (is_callback<Total...>)
            (start.add(rakers.Broadcast(total(all), 0)), ...);
        else
            ((total = all), ...);
        if (!inclusive)
            value = kiln_cuda::shuffle_up(value, 1, width);
        if (inclusive || rank() > 0)
            start.add(value);
        return start;
    }

    template <bool inclusive, class Start, class... Total>
    KILN_INLINE Value by_raking(Value value, Start start, Total &...total)
    {
        thread_slot(rank()) = value;
        __syncthreads();
        if (rank() < Layout::RAKING_THREADS) {
            Start prefix = scan_first_warp<false>(rake(start.combine, threads), start, total...);
            Value *segment = Layout::RakingPtr(storage->slots, rank());
            for (int i = 0; i < Layout::SEGMENT_LENGTH; i++) {
                if (rank() * Layout::SEGMENT_LENGTH + i < threads)
                    segment[i] = prefix.template step<inclusive>(segment[i]);
            }
            if constexpr (!is_callback<Total...>)
                ((storage->for_all.Alias() = total), ...);
        }
        __syncthreads();
        if constexpr (!is_callback<Total...>)
            ((total = storage->for_all.Alias()), ...);
        return thread_slot(rank());
    }

    template <bool inclusive, class Start, class... Total>
    KILN_INLINE Value by_warps(Value value, Start start, Total &...total)
    {
        WarpScan<Value>().InclusiveScan(value, value, start.combine);
        if (rank() % width == width - 1)
            warp_slot(rank() / width) = value;
        __syncthreads();

        Start all{start.combine}, prefix = start;
        for (int warp = 0; warp < warps; warp++) {
            if (warp > 0 && warp == rank() / width)
                prefix.add(all.value);
            all.add(warp_slot(warp));
        }
        if (!inclusive)
            value = kiln_cuda::shuffle_up(value, 1, width);
        if (inclusive || rank() % width > 0)
            prefix.add(value);
        if constexpr (is_callback<Total...>) {
            Start block_prefix{start.combine, false, call_back(all.value, total...)};
            if (!prefix.empty)
                block_prefix.add(prefix.value);
            return block_prefix.value;
        } else {
            ((total = all.value), ...);
            return prefix.value;
        }
    }

    /* The first warp calls the function, and all threads receive its first lane's result. */
    template <class Callback> KILN_INLINE Value call_back(Value all, Callback &callback)
    {
        if (rank() < width)
            all = callback(all);
        if (rank() == 0)
            storage->for_all.Alias() = all;
        __syncthreads();
        return storage->for_all.Alias();
    }
};

} // namespace cub

#endif
