/* All that is known of one entry, as `kiln show --json` prints it. */
#pragma once

#include "cache/bundle/readers.h"
#include "cache/store/entry_copy.h"

/* The copy is from that reader; `blocks` is from blocks_read(). The caller releases the result. */
json_t *entry_json_new(const struct entry_copy *copy, const struct reader *reader,
                       const json_t *blocks);
