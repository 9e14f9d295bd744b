/* Aligned columns on standard output. Cells may hold anyone's text. */
#pragma once

struct table;

/* `headings` ends with NULL. One that starts with '>' aligns its column to the right. */
struct table *table_new(const char *const *headings);

/* Cells fill the rows from left to right. */
__attribute__((format(printf, 2, 3))) void table_add(struct table *table, const char *format, ...);

/* Two cells, or none if `text` is NULL. */
void table_add_pair(struct table *table, const char *label, const char *text);

/* Prints the table and frees it. The heading row is left out if all headings are empty. */
void table_finish(struct table *table);
