#include "family.h"

#include "../common/row_tuned.h"

typedef norm_result<AUTOCAST, element>::type output;

template <typename Element>
KILN_FUNCTION Element *head_row(heads tensor, position at, kiln_u32 head)
{
    return view_row<Element>(tensor.first, at) + head * tensor.head_stride;
}

/* A thread takes the same head of q and of k, so one division serves both and the loads overlap. */
template <bool Wide> KILN_FUNCTION void normalize_row(const family &args)
{
    const place mine = place_in(args.shape.rows / 2);
    const kiln_u32 head_count = args.head_count;
    const position at = position_of_small(mine.row / head_count, args.tokens);
    const kiln_u32 head = mine.row % head_count;
    const auto q = share_load<Wide, ONCE>(head_row<element>(args.q, at, head));
    const auto k = share_load<Wide, ONCE>(head_row<element>(args.k, at, head));
    const auto q_out = share_normalize<output>(q, args.shape.eps);
    const auto k_out = share_normalize<output>(k, args.shape.eps);
    if (mine.stores) {
        share_store<Wide>(head_row<output>(args.q_out, at, head), q_out);
        share_store<Wide>(head_row<output>(args.k_out, at, head), k_out);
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
