#include "family.h"

#include "../common/promotion_static.h"
#include "../common/row_portable.h"

KILN_KERNEL(ROW_MAX_LANES) void rms_norm_scale_shift_portable(family args)
{
    /* The same types as the launch passes, but as constants, which spare the loops their branches.
     */
    args.input_type = TYPE_CODE(DTYPE);
    args.weight_type = TYPE_CODE(WEIGHT_DTYPE);
    args.gate_type = TYPE_CODE(GATE_DTYPE);
    args.update_type = TYPE_CODE(UPDATE_DTYPE);
    args.modulation_types.factor = TYPE_CODE(MODULATION_DTYPE);
    row_run_portable(args);
}
