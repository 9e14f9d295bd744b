#include "family.h"

#include "../common/row_portable.h"

KILN_KERNEL(ROW_MAX_LANES) void layer_norm_modulate_portable(family args)
{
    row_run_portable(args);
}
