/* Reads and checks the named values that people write: the JSON fields of specs and manifests, and
 * environment variables. An error has the class bad_spec and names the field or variable. The
 * caller may add the place with error_prefix(). */
#pragma once

#include "client/base/strings.h"
#include "client/kiln.h"

#include <jansson.h>
#include <stdint.h>

enum { FIELDS_MAX_FILE_BYTES = 64 << 20 };

/* Parses JSON. It skips a byte order mark, and refuses a repeated key. The caller releases it. */
json_t *fields_parse(const char *text, size_t size, struct kiln_error *error);
json_t *fields_read(const char *path, struct kiln_error *error); /* Errors name the file. */

/* Checks that a value is an object with only the `known` fields. That list ends with NULL. */
bool fields_check(const json_t *object, const char *const *known, struct kiln_error *error);

/* Fails with "unknown WHAT 'word'", and suggests the nearest of `known` or lists them all. */
bool fields_unknown(const char *what, const char *word, const char *const *known,
                    struct kiln_error *error);

/* Finds the index of `word` in `known`, or fails as fields_unknown() does. */
bool fields_choose(const char *what, const char *word, const char *const *known, size_t *index,
                   struct kiln_error *error);

/* Each of these reads one field, and leaves *value alone if that is absent or null. The object
 * still owns the value. Numbers and booleans may be written as strings. */
bool fields_string(const json_t *object, const char *name, const char **value,
                   struct kiln_error *error);
bool fields_integer(const json_t *object, const char *name, int64_t min, int64_t max,
                    int64_t *value, struct kiln_error *error);
bool fields_boolean(const json_t *object, const char *name, bool *value, struct kiln_error *error);
bool fields_object(const json_t *object, const char *name, json_t **value,
                   struct kiln_error *error);
bool fields_array(const json_t *object, const char *name, json_t **value, struct kiln_error *error);

/* Adds the strings of a list to `list`. Like strings.h, this is not for libkiln itself. */
bool fields_strings(const json_t *object, const char *name, struct strings *list,
                    struct kiln_error *error);

/* These convert a value as fields_integer() and fields_boolean() convert a field. */
bool fields_as_integer(const json_t *value, int64_t *integer);
bool fields_as_boolean(const json_t *value, bool *boolean);

/* These are for JSON that Kiln wrote itself. A field of another type gives NULL, 0 or false. */
const char *json_get_string(const json_t *object, const char *name);
int64_t json_get_integer(const json_t *object, const char *name);
bool json_get_boolean(const json_t *object, const char *name);

/* Returns pointers to a list's strings, then NULL, or just NULL if memory runs out. The caller
 * frees only the array. */
const char **json_array_lend_strings(const json_t *array);

bool json_array_has_string(const json_t *array, const char *text);

/* Returns the value of an environment variable, or NULL if it is unset or empty. */
const char *variable_get(const char *name);

/* These leave *value alone if the variable is unset or empty. A size must not be 0. `what` tells
 * the user what an integer counts, such as "milliseconds". */
bool variable_read_boolean(const char *name, bool *value, struct kiln_error *error);
bool variable_read_bytes(const char *name, int64_t *value, struct kiln_error *error);
bool variable_read_integer(const char *name, const char *what, int min, int max, int64_t *value,
                           struct kiln_error *error);
