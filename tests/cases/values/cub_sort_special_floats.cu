// A descending sort is stable, takes the two zeros for equal, and puts NaNs at the ends by sign.
#include <cub/cub.cuh>
extern "C" __global__ void probe(unsigned *out)
{
    using Sort = cub::BlockRadixSort<float, 128, 1, unsigned>;
    __shared__ Sort::TempStorage storage;
    unsigned t = threadIdx.x + out[threadIdx.x], kind = t * 5 % 4;
    unsigned magnitude = kind == 0   ? 0
                         : kind == 1 ? 0x7fc00000
                         : kind == 2 ? 0x7f800000
                                     : 0x3f800000;
    float keys[] = {__uint_as_float(magnitude | t / 4 % 3 << 31)};
    unsigned places[] = {t};
    Sort(storage).SortDescending(keys, places);
    out[t] = __float_as_uint(keys[0]) | places[0];
}
