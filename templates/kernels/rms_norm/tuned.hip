#include "family.h"

#include "../common/row_tuned.h"

typedef KILN_TYPE(WEIGHT_DTYPE) parameter;
typedef norm_result<AUTOCAST, element>::type output;

template <bool Wide> KILN_FUNCTION void normalize_row(const family &args)
{
    const place mine = place_in(args.shape.rows);
    const auto x =
        share_load<Wide, ONCE>(static_cast<const element *>(args.x) + mine.row * args.x_stride);
    const auto weight = args.weight ? share_load<Wide>(static_cast<const parameter *>(args.weight))
                                    : share_of_ones<parameter>();
    const auto y = share_weigh<output>(x, share_stats(x, args.shape.eps), weight);
    if (mine.stores)
        share_store<Wide>(static_cast<output *>(args.y) + mine.row * args.y_stride, y);
}

KILN_KERNEL(THREADS) void rms_norm_wide(family args)
{
    normalize_row<true>(args);
}

#if !UNALIGNED
KILN_KERNEL(THREADS) void rms_norm_narrow(family args)
{
    normalize_row<false>(args);
}
#endif
