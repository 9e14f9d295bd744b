/* All that is known of one entry, as `kiln show --json` prints it. */
#ifndef KILN_TOOLS_PORTRAIT_H
#define KILN_TOOLS_PORTRAIT_H

#include "cache/bundle/parcel.h"
#include "cache/bundle/shelves.h"

/* The parcel is from that shelf; `blocks` is from blocks_read(). The caller releases the result. */
json_t *portrait_new(const struct parcel *parcel, const struct shelf *shelf, const json_t *blocks);

#endif
