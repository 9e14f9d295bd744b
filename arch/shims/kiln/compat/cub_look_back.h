/*
 * CUB's parts of a scan across thread blocks in one pass. Each thread block publishes its tile's
 * total, and then looks back at earlier tiles until it finds one whose whole prefix is known.
 */
#ifndef KILN_COMPAT_CUB_LOOK_BACK_H
#define KILN_COMPAT_CUB_LOOK_BACK_H

#include <kiln/compat/cub_threads.h>

namespace cub
{

/*
 * What each tile has published, in global memory. Every 32 bits of a value share a 64-bit word with
 * the status. A tile writes each status only once, so a reader that finds the same status in all of
 * its words has the parts of one value.
 */
template <class Value> class ScanTileState
{
    static constexpr int parts = (sizeof(Value) + 3) / 4;
    unsigned long long *words = nullptr;

    KILN_INLINE void publish(int tile, ScanTileStatus status, const Value &value)
    {
        unsigned pieces[parts] = {};
        __builtin_memcpy(pieces, &value, sizeof value);
        for (int i = 0; i < parts; i++)
            __hip_atomic_store(words + tile * parts + i, (0ull + status) << 32 | pieces[i],
                               __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
    }

    /* Returns SCAN_TILE_INVALID also while the tile is being written. */
    KILN_INLINE unsigned read(int tile, Value &value) const
    {
        unsigned pieces[parts], status = 0;
        for (int i = 0; i < parts; i++) {
            auto word = __hip_atomic_load(words + tile * parts + i, __ATOMIC_RELAXED,
                                          __HIP_MEMORY_SCOPE_AGENT);
            pieces[i] = unsigned(word);
            status = i == 0 || status == word >> 32 ? unsigned(word >> 32) : +SCAN_TILE_INVALID;
        }
        __builtin_memcpy((void *)&value, pieces, sizeof value);
        return status;
    }

  public:
    using StatusValueT = Value;
    using StatusWord = unsigned;

#ifdef KILN_HOST_CODE
    static KILN_INLINE hipError_t AllocationSize(int tiles, size_t &bytes)
    {
        bytes = kiln_cuda::greater(tiles, 1) * sizeof *words * parts;
        return hipSuccess;
    }

    KILN_INLINE hipError_t Init(int, void *memory, size_t)
    {
        words = (unsigned long long *)memory;
        return hipSuccess;
    }
#endif

    /* A grid with a thread for each tile calls this, before the scan's own launch. */
    KILN_INLINE void InitializeStatus(int tiles)
    {
        int tile = blockIdx.x * blockDim.x + threadIdx.x;
        for (int i = 0; tile < tiles && i < parts; i++)
            words[tile * parts + i] = (0ull + SCAN_TILE_INVALID) << 32;
    }

    KILN_INLINE void SetPartial(int tile, Value total)
    {
        publish(tile, SCAN_TILE_PARTIAL, total);
    }
    KILN_INLINE void SetInclusive(int tile, Value prefix)
    {
        publish(tile, SCAN_TILE_INCLUSIVE, prefix);
    }

    KILN_INLINE void WaitForValid(int tile, StatusWord &status, Value &value) const
    {
        status = SCAN_TILE_OOB;
        while (tile >= 0 && (status = read(tile, value)) == SCAN_TILE_INVALID)
            continue;
    }

    KILN_INLINE Value LoadValid(int tile) const
    {
        Value value;
        read(tile, value);
        return value;
    }
};

/* The first warp of each tile but the first calls this with the tile's total, to get its prefix. */
template <class Value, class Combine, class State> class TilePrefixCallbackOp
{
    struct Results {
        Value before, through, total;
    };

  public:
    struct TempStorage : Uninitialized<Results> {
    };

    KILN_INLINE TilePrefixCallbackOp(State &state, TempStorage &storage, Combine combine, int tile)
        : state(state), results(storage.Alias()), combine(combine), tile(tile)
    {
    }
    KILN_INLINE TilePrefixCallbackOp(State &state, TempStorage &storage, Combine combine)
        : TilePrefixCallbackOp(state, storage, combine, blockIdx.x)
    {
    }

    KILN_INLINE Value operator()(Value total)
    {
        if (LaneId() == 0)
            state.SetPartial(tile, total);
        bool is_whole = false;
        Value before = combine_window(tile, is_whole);
        for (int end = tile - width; !is_whole; end -= width)
            before = combine(combine_window(end, is_whole), before);
        if (LaneId() == 0) {
            results = {before, combine(before, total), total};
            state.SetInclusive(tile, results.through);
        }
        return before;
    }

    KILN_INLINE Value GetExclusivePrefix() { return results.before; }
    KILN_INLINE Value GetInclusivePrefix() { return results.through; }
    KILN_INLINE Value GetBlockAggregate() { return results.total; }
    KILN_INLINE int GetTileIdx() const { return tile; }

  private:
    static constexpr int width = kiln_cuda::warp_size;

    /* Combines the tiles before `end`, one for each lane, back to the nearest whole prefix. */
    KILN_INLINE Value combine_window(int end, bool &is_whole)
    {
        typename State::StatusWord status;
        Value value{};
        state.WaitForValid(end - 1 - int(LaneId()), status, value);
        kiln_cuda::Lanes whole = kiln_cuda::ballot(status == SCAN_TILE_INCLUSIVE);
        is_whole = whole != 0;
        int valid = is_whole ? kiln_cuda::first_lane(whole) + 1 : width;
        value = WarpReduce<Value>().Reduce(value, SwizzleScanOp<Combine>(combine), valid);
        return kiln_cuda::shuffle(value, 0, width);
    }

    State &state;
    Results &results;
    Combine combine;
    int tile;
};

} // namespace cub

#endif
