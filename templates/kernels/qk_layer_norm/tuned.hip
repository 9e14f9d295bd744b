#include "family.h"

#include "../common/row_tuned.h"

/* A thread takes the same head of q and of k, so one division serves both and the loads overlap. */
template <bool Wide> KILN_FUNCTION void normalize_row(const family &args)
{
    const place mine = place_in(args.shape.rows / 2);
    const kiln_u32 head_count = args.head_count;
    const position at = position_of_small(mine.row / head_count, args.tokens);
    const auto start = [&](heads tensor) {
        return view_row<element>(tensor.first, at) + mine.row % head_count * tensor.head_stride;
    };
    const share q = share_load<Wide, ONCE>(start(args.q));
    const share k = share_load<Wide, ONCE>(start(args.k));
    const share q_out = share_normalize(q, args.shape.eps);
    const share k_out = share_normalize(k, args.shape.eps);
    if (mine.stores) {
        share_store<Wide>(start(args.q_out), q_out);
        share_store<Wide>(start(args.k_out), k_out);
    }
}

KILN_KERNEL(THREADS) void qk_layer_norm_wide(family args)
{
    normalize_row<true>(args);
}

#if !UNALIGNED
KILN_KERNEL(THREADS) void qk_layer_norm_narrow(family args)
{
    normalize_row<false>(args);
}
#endif
