/* Small things done to strings. What allocates returns NULL when memory runs out. */
#pragma once

#include <jansson.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* The characters that an identifier of C is made of. */
#define TEXT_NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

#define TEXT_BOM "\xef\xbb\xbf" /* The byte order mark of UTF-8. */

/* NULL equals nothing but NULL. */
bool text_equals(const char *a, const char *b);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* What follows `prefix`, or NULL if `text` does not start with it. */
const char *text_after(const char *text, const char *prefix);

/* Past the byte order mark, if the text starts with one. */
const char *text_skip_bom(const char *text);

bool text_is_identifier(const char *text);

/* A whole decimal number and nothing else. */
bool text_to_integer(const char *text, int64_t *value);

/* true, yes, on, 1 and their opposites, in any case. */
bool text_to_boolean(const char *text, bool *value);

/* A count of bytes with an optional unit: "500M", "1.5 GiB". Units are powers of 1024. */
bool text_to_bytes(const char *text, uint64_t *bytes);

__attribute__((format(printf, 1, 2))) char *text_format(const char *format, ...);
__attribute__((format(printf, 1, 0))) char *text_vformat(const char *format, va_list arguments);

/* A copy with every `from` replaced by `to`. */
char *text_replace(const char *text, const char *from, const char *to);

/* The edits, ignoring case, that turn one into the other. A swap of neighbours is one edit. */
size_t text_distance(const char *a, const char *b);

/* The name that `word` is most likely a misspelling of, or NULL. `names` ends with NULL. */
const char *text_nearest(const char *word, const char *const *names);

/* Returns a JSON string without the bytes that are not UTF-8, or NULL for NULL. */
json_t *text_to_json(const char *text);

/* Writes someone else's text for a terminal: control characters but \n and \t come escaped. */
void text_print(FILE *stream, const char *text);

/*
 * The URL as it may be shown or sent: no user, password, query, or space and slashes at its ends.
 * It need not be a valid one. The caller frees it; NULL when memory runs out.
 */
char *url_without_credentials(const char *url);
