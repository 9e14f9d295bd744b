/* The pieces of CUB from which sources build collectives of their own. */
#ifndef KILN_COMPAT_CUB_TOOLS_H
#define KILN_COMPAT_CUB_TOOLS_H

#include <kiln/compat/lanes.h>

#define CUB_PTX_WARP_THREADS kiln_cuda::warp_size
#define CUB_WARP_THREADS(arch) CUB_PTX_WARP_THREADS
#define CUB_MIN(a, b) ((b) < (a) ? (b) : (a))
#define CUB_MAX(a, b) ((b) > (a) ? (b) : (a))

namespace cub
{

/* VALUE is the logarithm to base 2, rounded up. */
template <int number> struct Log2 {
    static constexpr int VALUE = number > 1 ? 32 - __builtin_clz(number - 1) : 0;
};

template <int number> struct PowerOfTwo {
    static constexpr bool VALUE = !(number & (number - 1));
};

/* Holds a Value without a constructor, which would not be allowed in shared memory or a union. */
template <class Value> struct Uninitialized {
    alignas(Value) char storage[sizeof(Value)];

    KILN_INLINE Value &Alias() { return *(Value *)storage; }
};

KILN_INLINE unsigned LaneId()
{
    return kiln_cuda::lane();
}

KILN_INLINE int RowMajorTid(int size_x, int size_y, int size_z)
{
    return (size_z > 1 ? threadIdx.z * size_y * size_x : 0) +
           (size_y > 1 ? threadIdx.y * size_x : 0) + threadIdx.x;
}

/*
 * The distance between logical warps. A warp holds several if their width is a power of two, and
 * otherwise only one.
 */
template <int width>
constexpr int lanes_apart = PowerOfTwo<width>::VALUE ? width : kiln_cuda::warp_size;

template <int width> KILN_INLINE kiln_cuda::Lanes WarpMask(unsigned logical_warp)
{
    auto first = kiln_cuda::Lanes(-1) >> (kiln_cuda::warp_size - width);
    return first << (logical_warp * lanes_apart<width> % kiln_cuda::warp_size);
}

template <int width, class Value>
KILN_INLINE Value ShuffleIndex(Value value, int source, kiln_cuda::Lanes)
{
    return kiln_cuda::shuffle(value, source, lanes_apart<width>);
}

/* A thread whose source lies before `first`, or after `last`, keeps its own value. */
template <int width, class Value>
KILN_INLINE Value ShuffleUp(Value value, int delta, int first, kiln_cuda::Lanes members)
{
    int own = LaneId() % lanes_apart<width>;
    return ShuffleIndex<width>(value, own - delta < first ? own : own - delta, members);
}

template <int width, class Value>
KILN_INLINE Value ShuffleDown(Value value, int delta, int last, kiln_cuda::Lanes members)
{
    int own = LaneId() % lanes_apart<width>;
    return ShuffleIndex<width>(value, own + delta > last ? own : own + delta, members);
}

/*
 * The layout of shared memory for raking: each thread places one value there, and each thread of
 * one warp then combines one segment of the values.
 */
template <class Value, int threads> struct BlockRakingLayout {
    static constexpr int SHARED_ELEMENTS = threads;
    static constexpr int SEGMENT_LENGTH = (threads - 1) / kiln_cuda::warp_size + 1;
    static constexpr int RAKING_THREADS = (threads - 1) / SEGMENT_LENGTH + 1;
    static constexpr bool UNGUARDED = threads % RAKING_THREADS == 0;
    static constexpr int stride = SEGMENT_LENGTH | 1; /* An odd stride avoids bank conflicts. */

    struct TempStorage : Uninitialized<Value[RAKING_THREADS * stride]> {
    };

    static KILN_INLINE Value *RakingPtr(TempStorage &storage, unsigned rank)
    {
        return storage.Alias() + rank * stride;
    }

    static KILN_INLINE Value *PlacementPtr(TempStorage &storage, unsigned rank)
    {
        return RakingPtr(storage, rank / SEGMENT_LENGTH) + rank % SEGMENT_LENGTH;
    }
};

} // namespace cub

#endif
