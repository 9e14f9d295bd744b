/* Reports the calls that mix two warp widths, which <kiln/compat/warp_widths.h> records. */
#pragma once

#include "daemon/backend/hiprtc/worker/comgr.h"

/*
 * Such a call fails the compile, unless the source has code for the right width beside it. The log
 * then gets a warning, and a kernel that is only for the wrong width is taken out of the report.
 */
void warp_widths_check(const struct listing *listing, struct exchange *exchange);
