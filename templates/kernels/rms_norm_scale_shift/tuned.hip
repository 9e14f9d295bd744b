#include "family.h"

#include "../common/row_tuned.h"

template <bool Wide> KILN_FUNCTION share take_input(const family &args, position at, bool stores)
{
    if (!GATED)
        return share_load<Wide, ONCE>(view_row<element>(args.x, at));
    const share x = share_mul_add(share_load<Wide>(view_row<element>(args.gate, at)),
                                  share_load<Wide, ONCE>(view_row<element>(args.update, at)),
                                  share_load<Wide, ONCE>(view_row<element>(args.residual, at)));
    if (stores)
        share_store<Wide>(view_row<element>(args.x_out, at), x);
    return x;
}

template <bool Wide> KILN_FUNCTION void normalize_row(const family &args)
{
    const place mine = place_in(args.shape.rows);
    const position at = position_of_small(mine.row, args.tokens);
    const share x = take_input<Wide>(args, at, mine.stores);
    const row_stats stats = share_stats(x, args.shape.eps);
    const share weight = share_load<Wide>(static_cast<const element *>(args.weight));
    const share normalized = share_of([&](int held, int i) {
        return kiln_mul(row_normalize(x.runs[held][i], stats), weight.runs[held][i]);
    });
    const share scale = share_load<Wide>(view_row<element>(args.modulation.scale, at));
    const share shift = share_load<Wide>(view_row<element>(args.modulation.shift, at));
    if (mine.stores)
        share_store<Wide>(view_row<element>(args.modulation.y, at),
                          share_modulate(normalized, scale, shift));
}

KILN_KERNEL(THREADS) void rms_norm_scale_shift_wide(family args)
{
    normalize_row<true>(args);
}

#if !UNALIGNED
KILN_KERNEL(THREADS) void rms_norm_scale_shift_narrow(family args)
{
    normalize_row<false>(args);
}
#endif
