/* What the rest of Kiln needs of a result, beyond kiln.h. */
#pragma once

#include "client/protocol/wire.h"

/* Copies a reply. NULL when memory runs out. */
struct kiln_result *result_new(const struct wire_frame *reply);

/* The JSON, parsed at the first call and lent. NULL if that fails. */
json_t *result_fields(struct kiln_result *result);
