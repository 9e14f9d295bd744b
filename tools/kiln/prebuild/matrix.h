/* A spec in which a list in `params` or `defines` stands for each of its values. */
#pragma once

#include "client/kiln.h"

#include <jansson.h>

/* How many specs it stands for, or some number past `most`. An empty list fails, with 0. */
size_t matrix_size(const json_t *matrix, size_t most, struct kiln_error *error);

/* One of them, for the caller to change and release. The last list varies fastest. */
json_t *matrix_pick(const json_t *matrix, size_t number);

/* Names such a spec for people, with what varies first. The caller frees it. */
char *matrix_label(const json_t *matrix, const json_t *spec);
