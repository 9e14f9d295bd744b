#include "family.h"

#include "../common/row_tuned.h"

template <bool Wide> KILN_FUNCTION void normalize_row(const family &args)
{
    const place mine = place_in(args.shape.rows);
    const position at = position_of_small(mine.row, args.tokens);
    const share x = share_load<Wide, ONCE>(view_row<element>(args.x, at));
    const share normalized = share_normalize(x, args.shape.eps);
    const share scale = share_load<Wide>(view_row<element>(args.modulation.scale, at));
    const share shift = share_load<Wide>(view_row<element>(args.modulation.shift, at));
    if (mine.stores)
        share_store<Wide>(view_row<element>(args.modulation.y, at),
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
