#include "family.h"

#include "../common/promotion_static.h"
#include "../common/row_portable.h"

KILN_KERNEL(ROW_MAX_LANES) void layer_norm_modulate_portable(family args)
{
    /* The same types as the launch passes, but as constants, which spare the loops their branches.
     */
    args.x_type = TYPE_CODE(DTYPE);
    args.modulation_types.factor = TYPE_CODE(MODULATION_DTYPE);
    row_run_portable(args);
}
