/* Walking the lists and tables of a manifest, so that every error says where it arose. */
#pragma once

#include "client/kiln.h"

#include <jansson.h>

/* `name` is NULL for an item of a list. */
typedef bool entry_reader(void *context, const char *name, json_t *entry, struct kiln_error *error);

/* Each reads the entries of a field that may be absent, and refuses more than `max` of them. */
bool entries_of_object(const json_t *parent, const char *field, size_t max, entry_reader *read,
                       void *context, struct kiln_error *error);
bool entries_of_array(const json_t *parent, const char *field, size_t max, entry_reader *read,
                      void *context, struct kiln_error *error);

/* Fails unless the field is there. */
bool entries_require(const json_t *object, const char *field, struct kiln_error *error);
