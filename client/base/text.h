/* Functions on strings. Thread-safe. The caller frees any `char *` that is returned, and gets NULL
 * when memory runs out. */
#pragma once

#include <jansson.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* The characters that an identifier of C is made of. */
#define TEXT_NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

/* The characters of a host's name. None of them has a special meaning anywhere in a URL. */
#define TEXT_HOST_CHARACTERS TEXT_NAME_CHARACTERS "-."

#define TEXT_BOM "\xef\xbb\xbf" /* The byte order mark of UTF-8. */

/* text_equals() accepts NULL, which is equal only to NULL. */
bool text_equals(const char *a, const char *b);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* Matches a shell pattern, which may use @(a|b) and its kin. A NULL pattern matches nothing. */
bool text_matches(const char *text, const char *pattern);

/* Returns what follows `prefix`, or NULL if `text` does not start with it. */
const char *text_after(const char *text, const char *prefix);

/* Returns the text without the byte order mark that it may start with. */
const char *text_skip_bom(const char *text);

/* Returns the first `length` bytes of the text, without the white space around them. */
char *text_trim(const char *text, size_t length);

/* Returns whether the text has no characters but those. An empty text has none. */
bool text_consists_of(const char *text, const char *characters);

bool text_is_identifier(const char *text);

/* Parses a decimal integer, and fails if anything follows it. */
bool text_to_integer(const char *text, int64_t *value);

/* Parses true, yes, on, 1 and their opposites, in any case. */
bool text_to_boolean(const char *text, bool *value);

/* Parses a size such as "4096", "500M" or "1.5 GiB". Units are powers of 1024. */
bool text_to_bytes(const char *text, uint64_t *bytes);

__attribute__((format(printf, 1, 2))) char *text_format(const char *format, ...);

/* A function that ends with `const char *format, ...` formats its arguments with one of these. The
 * first gives new text, as text_format() does. The second fills an array, and cuts the text short
 * if need be. */
#define FORMAT_NEW(format)                                    \
    ({                                                        \
        char *new_text;                                       \
        va_list arguments;                                    \
        va_start(arguments, format);                          \
        int length = vasprintf(&new_text, format, arguments); \
        va_end(arguments);                                    \
        length < 0 ? NULL : new_text;                         \
    })
#define FORMAT_INTO(array, format)                          \
    do {                                                    \
        va_list arguments;                                  \
        va_start(arguments, format);                        \
        vsnprintf(array, sizeof(array), format, arguments); \
        va_end(arguments);                                  \
    } while (0)

/* A short text is returned by value, so that it can stand among the arguments of a message. */
struct short_text {
    char text[192];
};

__attribute__((format(printf, 1, 2))) struct short_text short_text_format(const char *format, ...);

/* Returns a copy with every `from` replaced by `to`. */
char *text_replace(const char *text, const char *from, const char *to);

/* Returns the 64-bit FNV-1a hash, which is quick, and no defence against a forgery. */
uint64_t text_hash(const char *text);

/* Returns the edit distance, ignoring case. Swapping two neighbouring letters is one edit. */
size_t text_distance(const char *a, const char *b);

/* Returns the name that `word` most likely misspells, or NULL. `names` ends with NULL. */
const char *text_nearest(const char *word, const char *const *names);

/* Returns a JSON string with U+FFFD for each byte that is not UTF-8, or NULL for NULL. */
json_t *text_to_json(const char *text);

/* Prints untrusted text to a terminal. Control characters other than \n and \t are escaped. */
void text_print(FILE *stream, const char *text);

/* Returns whether the text can be read only as SCHEME://[USER[:PASSWORD]@]HOST[:PORT][/PATH]. */
bool url_is_plain(const char *url);

/* Returns any text in a form that is safe to show or send. Of a plain URL, that is its scheme,
 * host, port and path, with no final slash. "***" stands for a path that may hold a credential, and
 * for all but the scheme of any other text. Two remotes that work have the same form only if they
 * are the same, but for a chance of 1 in 65,536 if both paths are hidden. */
char *url_without_credentials(const char *url);
