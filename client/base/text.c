#include "client/base/base.h"

#include <ctype.h>
#include <fnmatch.h>
#include <iconv.h>
#include <pthread.h>

enum { LONGEST_COMPARED = 64 };

bool text_equals(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

const char *text_after(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return text_after(text, prefix) != NULL;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && text_equals(text + length - suffix_length, suffix);
}

bool text_matches(const char *text, const char *pattern)
{
    return pattern && fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

const char *text_skip_bom(const char *text)
{
    const char *rest = text_after(text, TEXT_BOM);
    return rest ? rest : text;
}

char *text_trim(const char *text, size_t length)
{
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    size_t start = 0;
    while (start < length && isspace((unsigned char)text[start]))
        start++;
    return strndup(text + start, length - start);
}

bool text_consists_of(const char *text, const char *characters)
{
    return text[strspn(text, characters)] == '\0';
}

uint64_t text_hash(const char *text)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3;
    return hash;
}

bool text_is_identifier(const char *text)
{
    return *text && !isdigit((unsigned char)*text) && text_consists_of(text, TEXT_NAME_CHARACTERS);
}

bool text_to_integer(const char *text, int64_t *value)
{
    char *end = NULL;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return errno == 0 && end != text && *end == '\0';
}

bool text_to_boolean(const char *text, bool *value)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *value = i % 2 == 1;
            return true;
        }
    }
    return false;
}

bool text_to_bytes(const char *text, uint64_t *bytes)
{
    static const char units[] = "KMGT";
    char *end = NULL;
    double amount = strtod(text, &end);
    if (end == text)
        return false;
    end += strspn(end, " ");
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        amount *= (double)(UINT64_C(1024) << (10 * (unit - units)));
        end += end[1] == 'i' ? 2 : 1;
    }
    if (!(amount >= 0 && amount < 0x1p63) || (*end && strcasecmp(end, "B") != 0))
        return false;
    *bytes = (uint64_t)amount;
    return true;
}

char *text_format(const char *format, ...)
{
    return FORMAT_NEW(format);
}

struct short_text short_text_format(const char *format, ...)
{
    struct short_text text;
    FORMAT_INTO(text.text, format);
    return text;
}

char *text_replace(const char *text, const char *from, const char *to)
{
    char *result = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&result, &size);
    if (!stream)
        return NULL;
    for (const char *found = strstr(text, from); found && *from; found = strstr(text, from)) {
        fwrite(text, 1, (size_t)(found - text), stream);
        fputs(to, stream);
        text = found + strlen(from);
    }
    fputs(text, stream);
    fclose(stream);
    return result;
}

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

size_t text_distance(const char *a, const char *b)
{
    size_t rows = strnlen(a, LONGEST_COMPARED);
    size_t columns = strnlen(b, LONGEST_COMPARED);
    int edits[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                edits[i][j] = (int)(i + j);
                continue;
            }
            int replaced = edits[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);
            int inserted = MIN(edits[i - 1][j], edits[i][j - 1]) + 1;
            edits[i][j] = MIN(replaced, inserted);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                edits[i][j] = MIN(edits[i][j], edits[i - 2][j - 2] + 1);
        }
    }
    return (size_t)edits[rows][columns];
}

const char *text_nearest(const char *word, const char *const *names)
{
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    for (; *names; names++) {
        size_t distance = text_distance(word, *names);
        size_t tolerated = MAX(strlen(word), strlen(*names)) / 2;
        if (distance <= tolerated && distance < least) {
            nearest = *names;
            least = distance;
        }
    }
    return nearest;
}

/* Opening a converter takes longer than using it, so each thread keeps one. */
static pthread_key_t converter_key;

__attribute__((constructor)) static void make_converter_key(void)
{
    void *close_converter = iconv_close; /* This stays in memory even if libkiln is unloaded. */
    pthread_key_create(&converter_key, close_converter);
}

json_t *text_to_json(const char *text)
{
    static const char replacement[] = "\xef\xbf\xbd";
    size_t from_size = text ? strlen(text) : 0;
    size_t to_size = from_size * strlen(replacement);
    AUTO_FREE char *copy = text ? strdup(text) : NULL;
    AUTO_FREE char *valid = malloc(to_size + 1);
    if (!copy || !valid)
        return NULL;
    /* iconv() accepts code points beyond the end of Unicode, so make their first byte invalid. */
    for (unsigned char *byte = (unsigned char *)copy; *byte; byte++)
        *byte = byte[0] > 0xf4 || (byte[0] == 0xf4 && byte[1] >= 0x90) ? 0xff : *byte;

    if (!pthread_getspecific(converter_key))
        pthread_setspecific(converter_key, iconv_open("UTF-8", "UTF-8"));
    iconv_t converter = pthread_getspecific(converter_key);
    char *from = copy;
    char *to = valid;
    for (; from_size > 0 && iconv(converter, &from, &from_size, &to, &to_size); from++, from_size--)
        to = stpcpy(to, replacement);
    return json_stringn(valid, (size_t)(to - valid));
}

void text_print(FILE *stream, const char *text)
{
    flockfile(stream);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        bool is_c1_control = c[0] == 0xc2 && c[1] >= 0x80 && c[1] <= 0x9f;
        if (is_c1_control)
            fprintf(stream, "\\u%04x", *++c);
        else if ((*c < ' ' && *c != '\n' && *c != '\t') || *c == 0x7f)
            fprintf(stream, "\\x%02x", *c);
        else
            putc_unlocked(*c, stream);
    }
    funlockfile(stream);
}
