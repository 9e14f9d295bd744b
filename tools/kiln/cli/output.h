/* Output for people: sizes, times and names of kernels, single lines, and tables. The text may come
 * from anyone's source or bundle, so its control characters are escaped. */
#pragma once

#include "client/base/base.h"

struct short_text format_bytes(int64_t bytes);          /* "12.5 KiB" */
struct short_text format_duration(int64_t duration_ms); /* "340 ms", "3 h" */

/* Says how long ago a time on the wall clock was. 0 gives "-", since a bundle holds no times. */
struct short_text format_age(int64_t time_ms);

/* Returns a name such as "group_norm/tuned dtype=f16" for an entry's JSON. The caller frees it. */
char *format_kernel(const json_t *fields);

/* Prints exactly one line, whatever the arguments hold. */
__attribute__((format(printf, 2, 3))) void print_line_to(FILE *stream, const char *format, ...);
#define print_line(...) print_line_to(stdout, __VA_ARGS__)

/* Starts a table with these headings. A leading '>' aligns a column to the right. */
#define TABLE_NEW(...) table_new((const char *const[]){__VA_ARGS__, NULL})
struct table *table_new(const char *const *headings); /* The headings are borrowed. */

/* Adds one cell. Cells fill the rows from left to right. */
__attribute__((format(printf, 2, 3))) void table_add(struct table *table, const char *format, ...);

/* Adds two cells, or none if `text` is NULL. */
void table_add_pair(struct table *table, const char *label, const char *text);

/* Adds an answer's `remote`, if it has one, to a table of two columns. */
void table_add_remote(struct table *table, const json_t *answer);

/* Prints the table and frees it. The heading row is left out if all headings are empty. */
void table_finish(struct table *table);
