/* CUB's collective that expands runs of equal items across a thread block. */
#ifndef KILN_COMPAT_CUB_RUNS_H
#define KILN_COMPAT_CUB_RUNS_H

#include <kiln/compat/cub_move.h>

namespace cub
{

/* Each thread gives `runs` runs, by their lengths or their starts, and then takes `count` items. */
template <class Value, int size_x, int runs, int count, class Offset = unsigned, int size_y = 1,
          int size_z = 1>
class BlockRunLengthDecode
{
    using Team = BlockTeam<size_x, size_y, size_z>;
    using Scan = BlockScan<Offset, size_x, BLOCK_SCAN_WARP_SCANS, size_y, size_z>;
    static constexpr int all_runs = Team::threads * runs;

    struct Table {
        Value values[all_runs];
        Offset starts[all_runs];
        typename Scan::TempStorage scan;
    };

  public:
    struct TempStorage : Uninitialized<Table> {
    };

    template <class Start>
    KILN_INLINE BlockRunLengthDecode(TempStorage &storage, Value (&values)[runs],
                                     Start (&starts)[runs])
        : table(storage.Alias())
    {
        fill(values, starts);
    }

    template <class Length, class Total>
    KILN_INLINE BlockRunLengthDecode(TempStorage &storage, Value (&values)[runs],
                                     Length (&lengths)[runs], Total &total)
        : table(storage.Alias())
    {
        Offset starts[runs], sum;
        for (int i = 0; i < runs; i++)
            starts[i] = lengths[i];
        Scan(table.scan).ExclusiveSum(starts, starts, sum);
        total = sum;
        fill(values, starts);
    }

    template <class... Rest>
    __device__ BlockRunLengthDecode(Value (&values)[runs], Rest &...rest)
        : BlockRunLengthDecode(own_storage<BlockRunLengthDecode>(), values, rest...)
    {
    }

    /* Decodes the tile of items that begins at `first`, and gives each item's place in its run. */
    template <class Place>
    KILN_INLINE void RunLengthDecode(Value (&items)[count], Place (&places)[count],
                                     Offset first = 0)
    {
        for (int i = 0; i < count; i++) {
            Offset index = first + Team::rank() * count + i;
            int run = UpperBound(table.starts + 1, all_runs - 1, index);
            items[i] = table.values[run];
            places[i] = index - table.starts[run];
        }
    }

    KILN_INLINE void RunLengthDecode(Value (&items)[count], Offset first = 0)
    {
        Offset places[count];
        RunLengthDecode(items, places, first);
    }

  private:
    template <class Start> KILN_INLINE void fill(Value (&values)[runs], Start (&starts)[runs])
    {
        StoreDirectBlocked(Team::rank(), table.values, values);
        StoreDirectBlocked(Team::rank(), table.starts, starts);
        Team::sync();
    }

    Table &table;
};

} // namespace cub

#endif
