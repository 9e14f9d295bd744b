/* CUB's collectives across a block. Each has one algorithm, whichever the caller names. */
#ifndef KILN_COMPAT_CUB_BLOCK_H
#define KILN_COMPAT_CUB_BLOCK_H

#include <kiln/compat/cub_warp.h>

namespace cub
{

#include <kiln/names/cub_algorithms.h>

/* A block's shape, and one slot of shared memory for each of its warps. */
template <class Value, int size_x, int size_y, int size_z> class BlockCollective
{
  protected:
    static constexpr int threads = size_x * size_y * size_z, width = kiln_cuda::warp_size;
    static constexpr int warps = (threads + width - 1) / width;

  public:
    struct TempStorage {
        alignas(Value) char bytes[warps * sizeof(Value)];
    };

    KILN_INLINE BlockCollective(TempStorage &storage) : slots((Value *)storage.bytes) {}

    __device__ BlockCollective()
    {
        __shared__ TempStorage storage;
        slots = (Value *)storage.bytes;
    }

    static KILN_INLINE int rank()
    {
        return (size_z > 1 ? threadIdx.z * size_y * size_x : 0) +
               (size_y > 1 ? threadIdx.y * size_x : 0) + threadIdx.x;
    }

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

    /* Items are a value or an array of them. The optional last argument receives the total. */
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

        if (initial)
            prefix.add(*initial);
        for (int warp = 0; warp < warps; warp++) {
            all.add(slots[warp]);
            if (warp < rank() / width)
                prefix.add(slots[warp]);
        }
        if (rank() % width)
            prefix.add(below);
        for (int i = 0; i < count; i++) {
            Value before = prefix.value;
            prefix.add(in[i]);
            out[i] = inclusive ? prefix.value : before;
        }
        ((total = all.value), ...);
    }
};

/* Where a thread's item lies in the block's tile. */
template <int count, bool striped, int size_x, int size_y, int size_z>
KILN_INLINE int tile_index(int item)
{
    int rank = BlockCollective<char, size_x, size_y, size_z>::rank();
    return striped ? item * size_x * size_y * size_z + rank : rank * count + item;
}

template <class Value, int size_x, int count, BlockLoadAlgorithm algorithm = BLOCK_LOAD_DIRECT,
          int size_y = 1, int size_z = 1>
struct BlockLoad : WithoutStorage {
    using WithoutStorage::WithoutStorage;

    template <class Iterator>
    KILN_INLINE void Load(Iterator from, Value (&items)[count], int valid = __INT_MAX__)
    {
        for (int i = 0; i < count; i++) {
            int index =
                tile_index<count, algorithm == BLOCK_LOAD_STRIPED, size_x, size_y, size_z>(i);
            if (index < valid)
                items[i] = from[index];
        }
    }

    template <class Iterator>
    KILN_INLINE void Load(Iterator from, Value (&items)[count], int valid, Value padding)
    {
        for (Value &item : items)
            item = padding;
        Load(from, items, valid);
    }
};

template <class Value, int size_x, int count, BlockStoreAlgorithm algorithm = BLOCK_STORE_DIRECT,
          int size_y = 1, int size_z = 1>
struct BlockStore : WithoutStorage {
    using WithoutStorage::WithoutStorage;

    template <class Iterator>
    KILN_INLINE void Store(Iterator to, Value (&items)[count], int valid = __INT_MAX__)
    {
        for (int i = 0; i < count; i++) {
            int index =
                tile_index<count, algorithm == BLOCK_STORE_STRIPED, size_x, size_y, size_z>(i);
            if (index < valid)
                to[index] = items[i];
        }
    }
};

} // namespace cub

#endif
