/* CUB's collectives across a block. Each has one algorithm, whichever the caller names. */
#ifndef KILN_COMPAT_CUB_BLOCK_H
#define KILN_COMPAT_CUB_BLOCK_H

#include <kiln/compat/cub_warp.h>

namespace cub
{

#include <kiln/names/cub_algorithms.h>

/* A block's shape, and a slot of shared memory for each of its warps and for a prefix. */
template <class Value, int size_x, int size_y, int size_z> class BlockCollective
{
  protected:
    static constexpr int threads = size_x * size_y * size_z, width = kiln_cuda::warp_size;
    static constexpr int warps = (threads + width - 1) / width;

  public:
    struct TempStorage {
        alignas(Value) char bytes[(warps + 1) * sizeof(Value)];
    };

    KILN_INLINE BlockCollective(TempStorage &storage) : slots((Value *)storage.bytes) {}

    __device__ BlockCollective()
    {
        __shared__ TempStorage storage;
        slots = (Value *)storage.bytes;
    }

    static KILN_INLINE int rank() { return RowMajorTid(size_x, size_y, size_z); }

  protected:
    Value *slots;
};

/* The result is the first thread's. */
template <class Value, int size_x, BlockReduceAlgorithm = BLOCK_REDUCE_WARP_REDUCTIONS,
          int size_y = 1, int size_z = 1>
struct BlockReduce : BlockCollective<Value, size_x, size_y, size_z> {
    using Base = BlockCollective<Value, size_x, size_y, size_z>;
    using Base::Base, Base::rank, Base::slots, Base::threads, Base::warps, Base::width;

    template <class Combine>
    KILN_INLINE Value Reduce(Value value, Combine combine, int valid = threads)
    {
        int warp = rank() / width, count = kiln_cuda::lesser(valid, +threads);
        value = WarpReduce<Value>().Reduce(value, combine,
                                           kiln_cuda::lesser(count - warp * width, +width));
        if (rank() % width == 0)
            slots[warp] = value;
        __syncthreads();
        for (int other = 1; rank() == 0 && other * width < count; other++)
            value = combine(value, slots[other]);
        return value;
    }

    template <int count, class Combine>
    KILN_INLINE Value Reduce(Value (&values)[count], Combine combine)
    {
        Value value = values[0];
        for (int i = 1; i < count; i++)
            value = combine(value, values[i]);
        return Reduce(value, combine);
    }

    KILN_INLINE Value Sum(Value value, int valid = threads)
    {
        return Reduce(value, cub::Sum(), valid);
    }
    template <int count> KILN_INLINE Value Sum(Value (&values)[count])
    {
        return Reduce(values, cub::Sum());
    }
};

template <class Value, int size_x, BlockScanAlgorithm = BLOCK_SCAN_RAKING, int size_y = 1,
          int size_z = 1>
struct BlockScan : BlockCollective<Value, size_x, size_y, size_z> {
    using Base = BlockCollective<Value, size_x, size_y, size_z>;
    using Base::Base, Base::rank, Base::slots, Base::threads, Base::warps, Base::width;

    /* Items are a value or an array of them. The optional last argument receives the total, or
     * is a function that the first warp calls with it, for the prefix of the whole block. */
    template <class In, class Items, class Combine, class... Total>
    KILN_INLINE void InclusiveScan(const In &in, Items &out, Combine combine, Total &...total)
    {
        scan<true>(in, out, nullptr, combine, total...);
    }

    template <class In, class Items, class Combine, class... Total>
    KILN_INLINE void ExclusiveScan(const In &in, Items &out, Value initial, Combine combine,
                                   Total &...total)
    {
        scan<false>(in, out, &initial, combine, total...);
    }

    template <class In, class Items, class Combine, class Callback,
              class = decltype(&Callback::operator())>
    KILN_INLINE void ExclusiveScan(const In &in, Items &out, Combine combine, Callback &callback)
    {
        scan<false>(in, out, nullptr, combine, callback);
    }

    template <class In, class Items, class... Total>
    KILN_INLINE void InclusiveSum(const In &in, Items &out, Total &...total)
    {
        InclusiveScan(in, out, Sum(), total...);
    }

    template <class In, class Items, class... Total>
    KILN_INLINE void ExclusiveSum(const In &in, Items &out, Total &...total)
    {
        ExclusiveScan(in, out, Value{}, Sum(), total...);
    }

  private:
    /* A running result that may still be empty, since operators have no known identity. */
    template <class Combine> struct Prefix {
        Combine combine;
        bool empty;
        Value value;

        KILN_INLINE void add(Value next)
        {
            value = empty ? next : combine(value, next);
            empty = false;
        }
    };

    template <class Total, class Combine>
    KILN_INLINE void hand_over(Value all, Total &total, Prefix<Combine> &prefix)
    {
        if constexpr (__is_same(Total, Value)) {
            total = all;
        } else {
            if (rank() < width)
                all = total(all);
            if (rank() == 0)
                slots[warps] = all;
            __syncthreads();
            prefix.add(slots[warps]);
        }
    }

    template <bool inclusive, class Combine, class... Total>
    KILN_INLINE void scan(Value in, Value &out, const Value *initial, Combine combine,
                          Total &...total)
    {
        Value items[] = {in};
        scan<inclusive>(items, items, initial, combine, total...);
        out = items[0];
    }

    template <bool inclusive, int count, class Combine, class... Total>
    KILN_INLINE void scan(const Value (&in)[count], Value (&out)[count], const Value *initial,
                          Combine combine, Total &...total)
    {
        Prefix<Combine> own{combine, true}, all{combine, true}, prefix{combine, true};
        for (Value item : in)
            own.add(item);
        WarpScan<Value>().InclusiveScan(own.value, own.value, combine);
        Value below = kiln_cuda::shuffle_up(own.value, 1, width);
        if (rank() % width == width - 1 || rank() == threads - 1)
            slots[rank() / width] = own.value;
        __syncthreads();

        for (int warp = 0; warp < warps; warp++)
            all.add(slots[warp]);
        if (initial)
            prefix.add(*initial);
        (hand_over(all.value, total, prefix), ...);
        for (int warp = 0; warp < rank() / width; warp++)
            prefix.add(slots[warp]);
        if (rank() % width)
            prefix.add(below);
        for (int i = 0; i < count; i++) {
            Value before = prefix.value;
            prefix.add(in[i]);
            out[i] = inclusive ? prefix.value : before;
        }
    }
};

} // namespace cub

#endif
