#include "tools/kiln/cli/format.h"

#include "client/base/clock.h"

#include <strings.h>

static const struct {
    const char *symbol;
    const char *plural;
    int64_t ms;
} time_units[] = {
    {"ms", "ms", 1},         {"s", "seconds", 1000},  {"min", "minutes", 60000},
    {"h", "hours", 3600000}, {"d", "days", 86400000}, {"w", "weeks", 604800000},
};

struct short_text format_bytes(int64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        amount /= 1024;
    struct short_text words;
    snprintf(words.text, sizeof words.text, "%.*f %s", unit == 0 ? 0 : 1, amount, units[unit]);
    return words;
}

struct short_text format_duration(int64_t duration_ms)
{
    size_t unit = 0;
    while (unit + 1 < COUNT_OF(time_units) && duration_ms >= 3 * time_units[unit + 1].ms)
        unit++;
    struct short_text words;
    snprintf(words.text, sizeof words.text, "%" PRId64 " %s", duration_ms / time_units[unit].ms,
             time_units[unit].symbol);
    return words;
}

struct short_text format_age(int64_t time_ms)
{
    if (time_ms <= 0)
        return (struct short_text){"-"};
    int64_t age_ms = clock_wall_ms() - time_ms;
    return age_ms < 3000 ? (struct short_text){"<3 s"} : format_duration(age_ms);
}

/* Accepts any prefix of a unit's name. The longest unit is tried first, so "m" is minutes. */
static int64_t find_unit_ms(const char *word)
{
    for (size_t i = COUNT_OF(time_units); *word && i-- > 0;) {
        if (strncasecmp(time_units[i].plural, word, strlen(word)) == 0)
            return time_units[i].ms;
    }
    return 0;
}

bool parse_duration(const char *option, const char *text, int64_t *duration_ms,
                    struct kiln_error *error)
{
    char *end = NULL;
    double amount = strtod(text, &end);
    int64_t unit_ms = find_unit_ms(end + strspn(end, " "));
    if (end == text || !(amount >= 0 && amount < 1e9) || unit_ms == 0)
        return error_set(error, KILN_BAD_SPEC,
                         "%s is '%.80s'; expected a time with its unit, such as 90s, 12h or 7d",
                         option, text);
    *duration_ms = (int64_t)(amount * (double)unit_ms);
    return true;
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

void words_write_line(FILE *stream, const char *format, ...)
{
    AUTO_FREE char *line = must(FORMAT_NEW(format));
    for (char *c = strpbrk(line, "\n\t"); c; c = strpbrk(c, "\n\t"))
        *c = ' ';
    text_print(stream, line);
    fputc('\n', stream);
}

void words_print_text(const char *text)
{
    AUTO_FREE char *plain = isatty(STDOUT_FILENO) ? must(text_replace(text, "\r\n", "\n")) : NULL;
    if (plain)
        text_print(stdout, plain);
    else
        fputs(text, stdout);
}

void format_remote_rows(struct table *table, const json_t *answer)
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
