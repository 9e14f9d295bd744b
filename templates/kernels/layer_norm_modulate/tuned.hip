#include "family.h"

#include "../common/row_tuned.h"

typedef norm_result<AUTOCAST, element>::type normed;
typedef KILN_TYPE(MODULATION_DTYPE) factor;
typedef promoted<normed, factor> output;

template <bool Wide> KILN_FUNCTION void normalize_row(const family &args)
{
    const place mine = place_in(args.shape.rows);
    const position at = position_of_small(mine.row, args.tokens);
    const auto x = share_load<Wide, ONCE>(view_row<element>(args.x, at));
    const auto normalized = share_normalize<normed>(x, args.shape.eps);
    const auto scale = share_load<Wide>(view_row<factor>(args.modulation.scale, at));
    const auto shift = share_load<Wide>(view_row<factor>(args.modulation.shift, at));
    if (mine.stores)
        share_store<Wide>(view_row<output>(args.modulation.y, at),
                          share_modulate(normalized, scale, shift));
}

KILN_KERNEL(THREADS) void layer_norm_modulate_wide(family args)
{
    normalize_row<true>(args);
}

#if !UNALIGNED
KILN_KERNEL(THREADS) void layer_norm_modulate_narrow(family args)
{
    normalize_row<false>(args);
}
#endif
