#include "tools/kiln/cli/output.h"

struct short_text format_bytes(int64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        amount /= 1024;
    return short_text_format("%.*f %s", unit == 0 ? 0 : 1, amount, units[unit]);
}

struct short_text format_duration(int64_t duration_ms)
{
    static const struct {
        const char *symbol;
        int64_t ms;
    } units[] = {{"ms", 1},      {"s", 1000},     {"min", 60000},
                 {"h", 3600000}, {"d", 86400000}, {"w", 604800000}};
    size_t unit = 0;
    while (unit + 1 < COUNT_OF(units) && duration_ms >= 3 * units[unit + 1].ms)
        unit++;
    return short_text_format("%" PRId64 " %s", duration_ms / units[unit].ms, units[unit].symbol);
}

struct short_text format_age(int64_t time_ms)
{
    if (time_ms <= 0)
        return (struct short_text){"-"};
    int64_t age_ms = clock_wall_ms() - time_ms;
    return age_ms < 3000 ? (struct short_text){"<3 s"} : format_duration(age_ms);
}

char *format_kernel(const json_t *fields)
{
    const char *family = json_get_string(fields, "template");
    const char *name = json_get_string(fields, family ? "variant" : "name");
    const char *settings = json_get_string(fields, "settings");
    struct buffer text = {0};
    if (family)
        buffer_printf(&text, "%s/", family);
    buffer_printf(&text, "%s", name ? name : "");
    if (settings && *settings)
        buffer_printf(&text, " %s", settings);
    return text.text;
}

/* Prints text with spaces in place of its line breaks and tabs. */
static void write_flat(FILE *stream, char *text)
{
    for (char *c = strpbrk(text, "\n\t"); c; c = strpbrk(c, "\n\t"))
        *c = ' ';
    text_print(stream, text);
}

void print_line_to(FILE *stream, const char *format, ...)
{
    AUTO_FREE char *text = must(FORMAT_NEW(format));
    write_flat(stream, text);
    fputc('\n', stream);
}

/* ---- Tables ---- */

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
    AUTO_FREE char *cell = NULL;
    size_t size = 0;
    FILE *stream = must(open_memstream(&cell, &size));
    AUTO_FREE char *text = must(FORMAT_NEW(format));
    write_flat(stream, text);
    fclose(stream);
    strings_add(&table->cells, must(cell));
}

void table_add_pair(struct table *table, const char *label, const char *text)
{
    if (!text)
        return;
    table_add(table, "%s", label);
    table_add(table, "%s", text);
}

void table_add_remote(struct table *table, const json_t *answer)
{
    const json_t *remote = json_object_get(answer, "remote");
    if (!json_is_object(remote))
        return;
    const char *problem = json_get_string(remote, "problem");
    table_add(table, "remote");
    table_add(table, "%s%s%s", json_get_string(remote, "url"),
              json_get_boolean(remote, "signed") ? ", signed" : "",
              json_get_boolean(remote, "read_only") ? ", read-only" : "");
    table_add(table, "remote state");
    table_add(table, "%s%s%s", json_get_string(remote, "state"), problem ? ": " : "",
              problem ? problem : "");
    table_add(table, "remote entries");
    table_add(table, "%" PRId64 " read, %" PRId64 " refused, %" PRId64 " written, %" PRId64 " lost",
              json_get_integer(remote, "hits"), json_get_integer(remote, "refused"),
              json_get_integer(remote, "writes"), json_get_integer(remote, "lost_writes"));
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
