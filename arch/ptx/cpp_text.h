/* Steps through preprocessed C++, which has no comments, and reads and writes its string literals.
 * Thread-safe. */
#pragma once

#include "client/base/strings.h"

const char *cpp_skip_spaces(const char *text);

/* Returns the end of the name, number or literal that starts here. Any other token counts as one
 * character. At the end of the text it returns `text`. */
const char *cpp_skip_token(const char *text);

/* Returns what follows the parenthesis that closes the one at `text`, or NULL if none does. */
const char *cpp_skip_parentheses(const char *text);

/* Adds the value of the adjacent string literals at *text, and moves past them and any spaces.
 * Returns false if there is none, or if one has an escape that assembly has no use for. */
bool cpp_read_literals(const char **text, struct buffer *value);

/* Returns a string literal for a text, with `?` for what is not printable. The caller frees it. */
char *cpp_quote(const char *text);
