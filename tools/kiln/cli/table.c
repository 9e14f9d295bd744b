#include "tools/kiln/cli/table.h"

#include "client/base/base.h"

struct table {
    const char *const *headings;
    size_t columns;
    struct strings cells; /* Row by row, starting with the headings. */
};

struct table *table_new(const char *const *headings)
{
    struct table *table = must_alloc(sizeof *table);
    table->headings = headings;
    for (; *headings; headings++, table->columns++)
        table_add(table, "%s", *headings + (**headings == '>'));
    return table;
}

void table_add(struct table *table, const char *format, ...)
{
    AUTO_FREE char *text = must(FORMAT_NEW(format));
    for (char *c = strpbrk(text, "\n\t"); c; c = strpbrk(c, "\n\t"))
        *c = ' ';

    AUTO_FREE char *escaped = NULL;
    size_t size = 0;
    FILE *stream = must(open_memstream(&escaped, &size));
    text_print(stream, text);
    fclose(stream);
    strings_add(&table->cells, must(escaped));
}

void table_add_pair(struct table *table, const char *label, const char *text)
{
    if (!text)
        return;
    table_add(table, "%s", label);
    table_add(table, "%s", text);
}

/* Counts characters. The bytes that continue a character in UTF-8 take no room. */
static int width_of(const char *cell)
{
    int width = 0;
    for (; *cell; cell++)
        width += (*cell & 0xc0) != 0x80;
    return width;
}

static void print_row(const struct table *table, char *const *row, const int *widths)
{
    int spaces = 0;
    for (size_t column = 0; column < table->columns; column++) {
        int padding = widths[column] - width_of(row[column]);
        int before = table->headings[column][0] == '>' ? padding : 0;
        if (row[column][0]) {
            printf("%*s%s", spaces + before, "", row[column]);
            spaces = -before;
        }
        spaces += padding + 2;
    }
    putchar('\n');
}

void table_finish(struct table *table)
{
    AUTO_FREE int *widths = must_alloc(table->columns * sizeof *widths);
    bool has_headings = false;
    for (size_t i = 0; i < table->cells.count; i++) {
        int width = width_of(table->cells.items[i]);
        widths[i % table->columns] = MAX(widths[i % table->columns], width);
        has_headings = has_headings || (i < table->columns && width > 0);
    }
    size_t first = has_headings ? 0 : table->columns;
    for (size_t i = first; i + table->columns <= table->cells.count; i += table->columns)
        print_row(table, &table->cells.items[i], widths);
    strings_clear(&table->cells);
    free(table);
}
