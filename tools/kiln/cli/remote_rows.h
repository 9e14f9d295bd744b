/* Shows the state of the remote tier, for `kiln stats` and `kiln doctor`. */
#pragma once

#include "tools/kiln/cli/table.h"

#include <jansson.h>

/* Adds an answer's `remote`, if it has one, to a table of two columns. */
void remote_rows_add(struct table *table, const json_t *answer);
