/* Prints aligned columns on standard output. Control characters in a cell are escaped. */
#pragma once

struct table;

/* `headings` is borrowed, and ends with NULL. A leading '>' aligns a column to the right. */
struct table *table_new(const char *const *headings);

/* Cells fill the rows from left to right. */
__attribute__((format(printf, 2, 3))) void table_add(struct table *table, const char *format, ...);

/* Adds two cells, or none if `text` is NULL. */
void table_add_pair(struct table *table, const char *label, const char *text);

/* Prints the table and frees it. The heading row is left out if all headings are empty. */
void table_finish(struct table *table);
