/* What the rest of Kiln needs of a result, beyond kiln.h. */
#pragma once

#include "client/protocol/wire.h"

/* Copies a reply into a new result. Returns NULL when memory runs out. */
struct kiln_result *result_new(const struct wire_frame *reply);

/* Returns the result's JSON, which the first call parses and the result owns. May return NULL. */
json_t *result_fields(struct kiln_result *result);
