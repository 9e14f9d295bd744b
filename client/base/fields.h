/*
 * Reading JSON that people wrote: specs and manifests. Errors are bad_spec and name the field; the
 * caller adds the place with error_prefix().
 */
#pragma once

#include "client/kiln.h"

#include <jansson.h>
#include <stdint.h>

enum { FIELDS_MAX_FILE_BYTES = 64 << 20 };

/* Takes a byte order mark, and refuses a repeated key. The caller releases the value. */
json_t *fields_parse(const char *text, size_t size, struct kiln_error *error);
json_t *fields_read(const char *path, struct kiln_error *error); /* Errors name the file. */

/* Passes an object that has only the `known` fields, a list that ends with NULL. */
bool fields_check(const json_t *object, const char *const *known, struct kiln_error *error);

/* Fails with "unknown WHAT 'word'", and the nearest of `known` or else all of them. */
bool fields_unknown(const char *what, const char *word, const char *const *known,
                    struct kiln_error *error);

/* Gives the place of `word` among `known`, or fails as above. */
bool fields_choose(const char *what, const char *word, const char *const *known, size_t *index,
                   struct kiln_error *error);

/*
 * These leave *value alone when the field is absent or null, and lend what they return. Numbers
 * and booleans may be written as strings.
 */
bool fields_string(const json_t *object, const char *name, const char **value,
                   struct kiln_error *error);
bool fields_integer(const json_t *object, const char *name, int64_t min, int64_t max,
                    int64_t *value, struct kiln_error *error);
bool fields_boolean(const json_t *object, const char *name, bool *value, struct kiln_error *error);
bool fields_object(const json_t *object, const char *name, json_t **value,
                   struct kiln_error *error);
bool fields_array(const json_t *object, const char *name, json_t **value, struct kiln_error *error);
bool fields_strings(const json_t *object, const char *name, json_t **value,
                    struct kiln_error *error);

/* The same conversions for a bare value. */
bool fields_as_integer(const json_t *value, int64_t *integer);
bool fields_as_boolean(const json_t *value, bool *boolean);

/* For JSON that Kiln wrote itself: the field, or NULL or 0 if it is not of that type. */
const char *json_get_string(const json_t *object, const char *name);
int64_t json_get_integer(const json_t *object, const char *name);
bool json_get_boolean(const json_t *object, const char *name);

/* A list's strings, lent, and then NULL. The caller frees the array; NULL if memory runs out. */
const char **json_array_lend_strings(const json_t *array);

/* Whether a list holds this string. */
bool json_array_has_string(const json_t *array, const char *text);
