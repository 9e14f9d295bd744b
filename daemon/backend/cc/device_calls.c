#include "daemon/backend/cc/device_calls.h"

#include "arch/code_object.h"

#include <ctype.h>

#define DEVICE "__attribute__((device))"
#define HOST "__attribute__((host))"

/* Returns the function's own name from a symbol such as _Z4poplj or _ZN2ns3popEj. C's library has
 * an overload of most of its functions for the device, so only ROCm's own C names count. */
static char *find_name(const char *symbol)
{
    const char *rest = text_after(symbol, "_Z");
    if (!rest)
        return text_matches(symbol, "__oc[mk]l_*") ? must_copy(symbol) : NULL;
    bool is_nested = *rest == 'N';
    char *name = NULL;
    for (rest += strspn(rest, "NKL"); isdigit((unsigned char)*rest) && (is_nested || !name);) {
        char *start = NULL;
        size_t length = strtoul(rest, &start, 10);
        free(name);
        name = must(strndup(start, length));
        rest = start + strlen(name);
        rest += *rest == 'L';
    }
    return name;
}

/* Returns whether a declaration's text has one of the names, followed by a parenthesis. */
static bool declares(const char *text, size_t length, const struct string_map *names)
{
    for (size_t at = 0, word = 0; at < length; at += MAX(word, 1)) {
        word = strspn(text + at, TEXT_NAME_CHARACTERS);
        AUTO_FREE char *name = text[at + word] == '(' ? must_copy_bytes(text + at, word) : NULL;
        if (name && map_find(names, name))
            return true;
    }
    return false;
}

bool device_calls_may_be_in(struct blob object, const char *source)
{
    AUTO_ELF *elf = code_object_open(object.data, object.size);
    AUTO_MAP names = {0};
    SYMBOLS_FOR_EACH (symbol, elf, SHT_SYMTAB) {
        AUTO_FREE char *name = symbol.entry.st_shndx == SHN_UNDEF ? find_name(symbol.name) : NULL;
        if (name)
            map_set(&names, name, NULL);
    }
    for (const char *at = source; map_count(&names) > 0 && (at = strstr(at, DEVICE)); at++) {
        const char *start = memrchr(source, '\n', (size_t)(at - source));
        size_t length = strcspn(at, "{;#");
        if (start && !memmem(start, (size_t)(at - start) + length, HOST, strlen(HOST)) &&
            declares(at, length, &names))
            return true;
    }
    return false;
}
