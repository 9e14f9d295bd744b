/* Finds the uses of a macro that leave no sign in a head's digest. */
#include "daemon/backend/cc/head.h"

/* Returns the next place at which a text has the name as a whole word, or NULL. */
static const char *find_word(const char *text, const char *from, const char *name)
{
    for (const char *at = from; (at = strstr(at, name)); at++) {
        bool starts_word = at == text || !strchr(TEXT_NAME_CHARACTERS, at[-1]);
        if (starts_word && strspn(at + strlen(name), TEXT_NAME_CHARACTERS) == 0)
            return at;
    }
    return NULL;
}

/* `names` starts with the macro. Each macro whose body has one of the names is added to it. */
static bool line_rests_on(const char *line, const char *word, struct strings *names, size_t index)
{
    const char *defined = text_after(line, "#define ");
    if (text_starts_with(line, "#pragma "))
        return true;
    if (word == defined || word == text_after(line, "#undef "))
        return index == 0;
    AUTO_FREE char *user = defined ? must_copy_bytes(defined, strcspn(defined, " (\n")) : NULL;
    if (user)
        strings_add_unique(names, user);
    return false;
}

bool head_rests_on_macro(const struct heads *heads, const struct head *head, const char *name)
{
    enum { MAX_NAMES = 64 };
    const char *text = heads->text.data;
    AUTO_STRINGS names = {0};
    strings_add(&names, name);
    for (size_t i = 0; i < names.count && i < MAX_NAMES; i++) {
        const char *own = names.items[i];
        for (const char *at = text; (at = find_word(text, at, own)) && at < text + head->size;
             at++) {
            const char *before = memrchr(text, '\n', (size_t)(at - text));
            if (before && line_rests_on(before + 1, at, &names, i))
                return true;
        }
        MAP_FOR_EACH (macro, &heads->macros) {
            if (find_word(macro->value, macro->value, own))
                strings_add_unique(&names, macro->key);
        }
    }
    return names.count > MAX_NAMES;
}
