#include "family.h"

#include "../common/row_tuned.h"

typedef KILN_TYPE(WEIGHT_DTYPE) parameter;
typedef KILN_TYPE(MODULATION_DTYPE) factor;

/* `stream` is the type of the norm's input, which is x or x_out. */
#if GATED
typedef KILN_TYPE(GATE_DTYPE) gate;
typedef KILN_TYPE(UPDATE_DTYPE) update;
typedef promoted<promoted<gate, update>, element> stream;

template <bool Wide>
KILN_FUNCTION typed_share<stream> take_input(const family &args, position at, bool stores)
{
    const auto x = share_mul_add(share_load<Wide>(view_row<gate>(args.gate, at)),
                                 share_load<Wide, ONCE>(view_row<update>(args.update, at)),
                                 share_load<Wide, ONCE>(view_row<element>(args.residual, at)));
    if (stores)
        share_store<Wide>(view_row<stream>(args.x_out, at), x);
    return x;
}
#else
typedef element stream;

template <bool Wide>
KILN_FUNCTION typed_share<stream> take_input(const family &args, position at, bool)
{
    return share_load<Wide, ONCE>(view_row<element>(args.x, at));
}
#endif

typedef norm_result<AUTOCAST, stream>::type normed;
typedef promoted<normed, factor> output;

template <bool Wide> KILN_FUNCTION void normalize_row(const family &args)
{
    const place mine = place_in(args.shape.rows);
    const position at = position_of_small(mine.row, args.tokens);
    const auto x = take_input<Wide>(args, at, mine.stores);
    const row_stats stats = share_stats(x, args.shape.eps);
    const auto weight = share_load<Wide>(static_cast<const parameter *>(args.weight));
    const auto normalized = share_weigh<normed>(x, stats, weight);
    const auto scale = share_load<Wide>(view_row<factor>(args.modulation.scale, at));
    const auto shift = share_load<Wide>(view_row<factor>(args.modulation.shift, at));
    if (mine.stores)
        share_store<Wide>(view_row<output>(args.modulation.y, at),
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
