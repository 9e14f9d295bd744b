/* CUB's collectives that compare each item of a thread block's tile with its neighbour. */
#ifndef KILN_COMPAT_CUB_ADJACENT_H
#define KILN_COMPAT_CUB_ADJACENT_H

#include <kiln/compat/cub_move.h>

namespace cub
{

/*
 * Flags the first or the last item of each run of equal items. An optional last argument gives the
 * item before or after the tile. Without it, the tile's own first or last item is always flagged.
 */
template <class Value, int size_x, int size_y = 1, int size_z = 1> class BlockDiscontinuity
{
  protected:
    static constexpr int threads = size_x * size_y * size_z;

    struct Ends {
        Value first[threads], last[threads];
    };

  public:
    struct TempStorage : Uninitialized<Ends> {
    };

    KILN_INLINE BlockDiscontinuity(TempStorage &storage) : ends(storage.Alias()) {}
    __device__ BlockDiscontinuity() : BlockDiscontinuity(own_storage<BlockDiscontinuity>()) {}

    template <int count, class Flag, class Differ, class... Before>
    KILN_INLINE void FlagHeads(Flag (&heads)[count], Value (&in)[count], Differ differ,
                               Before... before)
    {
        auto flag = [&](Value item, Value left, int place) {
            return ask(differ, left, item, place);
        };
        visit<-1>(
            in, heads, threads * count, flag, [](Value) { return 1; }, before...);
    }

    template <int count, class Flag, class Differ, class... After>
    KILN_INLINE void FlagTails(Flag (&tails)[count], Value (&in)[count], Differ differ,
                               After... after)
    {
        auto flag = [&](Value item, Value right, int place) {
            return ask(differ, item, right, place + 1);
        };
        visit<+1>(
            in, tails, threads * count, flag, [](Value) { return 1; }, after...);
    }

    template <int count, class Flag, class Differ>
    KILN_INLINE void FlagHeadsAndTails(Flag (&heads)[count], Flag (&tails)[count],
                                       Value (&in)[count], Differ differ)
    {
        FlagHeads(heads, in, differ);
        FlagTails(tails, in, differ);
    }

  protected:
    /*
     * Computes `out` for each item. An item gets paired(item, neighbour, place) if it is among the
     * first `valid`, and its neighbour at `step` is too or is given as `outside`. Every other item
     * gets alone(item).
     */
    template <int step, int count, class Out, class Paired, class Alone, class... Outside>
    KILN_INLINE void visit(Value (&in)[count], Out (&out)[count], int valid, Paired paired,
                           Alone alone, Outside... outside)
    {
        int rank = RowMajorTid(size_x, size_y, size_z);
        Value *edges = step < 0 ? ends.last : ends.first;
        edges[rank] = in[step < 0 ? count - 1 : 0];
        __syncthreads();

        bool is_at_end = unsigned(rank + step) >= threads;
        Value beyond = edges[is_at_end ? rank : rank + step];
        if (is_at_end)
            ((beyond = outside), ...);
#pragma unroll
        /* In this order each item is read before it is overwritten, if `out` is `in`. */
        for (int done = 0; done < count; done++) {
            int item = step < 0 ? count - 1 - done : done, place = rank * count + item;
            bool is_edge = done == count - 1;
            bool has_neighbour = is_edge && is_at_end ? sizeof...(outside) : place + step < valid;
            if (place < valid && has_neighbour)
                out[item] = paired(in[item], is_edge ? beyond : in[item + step], place);
            else
                out[item] = alone(in[item]);
        }
    }

  private:
    /* Calls `differ`, which may take the index of its second item as a third argument. */
    template <class Differ> static KILN_INLINE bool ask(Differ differ, Value a, Value b, int place)
    {
        if constexpr (takes_place<Differ>(0))
            return differ(a, b, place);
        else
            return differ(a, b);
    }

    template <class Differ>
    static constexpr auto takes_place(int)
        -> decltype((*(Differ *)0)(*(Value *)0, *(Value *)0, 0), true)
    {
        return true;
    }
    template <class Differ> static constexpr bool takes_place(long)
    {
        return false;
    }

    Ends &ends;
};

/*
 * Subtracts each item's neighbour from it. An item with no neighbour, or past the valid ones, is
 * copied. The Flag functions are inherited because older sources call them on this class.
 */
template <class Value, int size_x, int size_y = 1, int size_z = 1>
class BlockAdjacentDifference : public BlockDiscontinuity<Value, size_x, size_y, size_z>
{
    using Base = BlockDiscontinuity<Value, size_x, size_y, size_z>;

  public:
    using Base::Base;

    template <int count, class Out, class Subtract, class... Before>
    KILN_INLINE void SubtractLeft(Value (&in)[count], Out (&out)[count], Subtract subtract,
                                  Before... before)
    {
        differences<-1>(in, out, subtract, Base::threads * count, before...);
    }

    template <int count, class Out, class Subtract, class... Before>
    KILN_INLINE void SubtractLeftPartialTile(Value (&in)[count], Out (&out)[count],
                                             Subtract subtract, int valid, Before... before)
    {
        differences<-1>(in, out, subtract, valid, before...);
    }

    template <int count, class Out, class Subtract, class... After>
    KILN_INLINE void SubtractRight(Value (&in)[count], Out (&out)[count], Subtract subtract,
                                   After... after)
    {
        differences<+1>(in, out, subtract, Base::threads * count, after...);
    }

    template <int count, class Out, class Subtract>
    KILN_INLINE void SubtractRightPartialTile(Value (&in)[count], Out (&out)[count],
                                              Subtract subtract, int valid)
    {
        differences<+1>(in, out, subtract, valid);
    }

  private:
    template <int step, int count, class Out, class Subtract, class... Outside>
    KILN_INLINE void differences(Value (&in)[count], Out (&out)[count], Subtract subtract,
                                 int valid, Outside... outside)
    {
        auto paired = [&](Value item, Value neighbour, int) { return subtract(item, neighbour); };
        this->template visit<step>(
            in, out, valid, paired, [](Value item) { return item; }, outside...);
    }
};

} // namespace cub

#endif
