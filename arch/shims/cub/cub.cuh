/*
 * CUB's collectives for a warp or a thread block, and its functions for a thread. The device-wide
 * algorithms are only declared, so that host code parses. A host object that calls one is refused.
 */
#ifndef KILN_CUB_CUH
#define KILN_CUB_CUH

#include <cuda_runtime.h>
#include <float.h> /* Sources rely on CUB to include this. */
#include <kiln/compat/cub_adjacent.h>
#include <kiln/compat/cub_block.h>
#include <kiln/compat/cub_counts.h>
#include <kiln/compat/cub_iterators.h>
#include <kiln/compat/cub_look_back.h>
#include <kiln/compat/cub_move.h>
#include <kiln/compat/cub_runs.h>
#include <kiln/compat/cub_sort.h>
#include <kiln/compat/cub_warp.h>
#include <nv/target>

#define CUB_VERSION 200500

#ifdef KILN_HOST_CODE
#include <cuda/functional>
#include <cuda/std/type_traits>
#include <iterator>
#include <limits>
#include <map> /* Sources rely on CUB to include this, too. */

namespace cub
{
#include <kiln/names/cub_device.h>

template <class Value> struct DoubleBuffer {
    Value *d_buffers[2];
    int selector = 0;

    DoubleBuffer(Value *current = nullptr, Value *alternate = nullptr)
        : d_buffers{current, alternate}
    {
    }
    Value *Current() { return d_buffers[selector]; }
    Value *Alternate() { return d_buffers[!selector]; }
};
} // namespace cub
#endif

#endif
