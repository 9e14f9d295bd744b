#include "arch/arch.h"

#include "arch/nearest.h"
#include "client/base/base.h"

#include <ctype.h>

#define WHITE_SPACE " \t\r\n"

enum { LONGEST_TEXT = 96 };

static bool no_target(struct kiln_error *error)
{
    return error_set(error, KILN_UNKNOWN_ARCH,
                     "no target is named; name one such as gfx942 (`kiln arches` lists them)");
}

/* Copies the text in lower case, without the white space around it. */
static bool normalise(const char *text, char copy[LONGEST_TEXT + 1], struct kiln_error *error)
{
    text += strspn(text, WHITE_SPACE);
    size_t length = strlen(text);
    while (length > 0 && strchr(WHITE_SPACE, text[length - 1]))
        length--;
    if (length == 0)
        return no_target(error);
    if (length > LONGEST_TEXT)
        return error_set(error, KILN_UNKNOWN_ARCH,
                         "a target of %zu characters is too long; name one such as gfx942", length);
    for (size_t i = 0; i < length; i++)
        copy[i] = (char)tolower((unsigned char)text[i]);
    copy[length] = '\0';
    return true;
}

static const struct arch *find_arch(const char *name)
{
    size_t count = 0;
    const struct arch *arches = arch_table(&count);
    for (size_t i = 0; i < count; i++) {
        if (text_equals(arches[i].name, name))
            return &arches[i];
    }
    return NULL;
}

static bool set_feature(struct target *target, const char *text, struct kiln_error *error)
{
    const struct {
        const char *name;
        bool is_supported;
        enum feature *value;
    } features[] = {
        {"sramecc", target->arch->has_sramecc, &target->sramecc},
        {"xnack", target->arch->has_xnack, &target->xnack},
    };
    for (size_t i = 0; i < COUNT_OF(features); i++) {
        const char *name = features[i].name;
        const char *sign = text_after(text, name);
        if (!text_equals(sign, "+") && !text_equals(sign, "-"))
            continue;
        if (!features[i].is_supported)
            return error_set(error, KILN_UNKNOWN_ARCH, "%s has no %s setting; leave out ':%s'",
                             target->arch->name, name, text);
        if (*features[i].value != FEATURE_ANY)
            return error_set(error, KILN_UNKNOWN_ARCH, "the target %s sets %s twice; keep one",
                             target->arch->name, name);
        *features[i].value = *sign == '+' ? FEATURE_ON : FEATURE_OFF;
        return true;
    }
    return error_set(error, KILN_UNKNOWN_ARCH,
                     "unknown feature '%s' of the target %s; write xnack or sramecc with + or -, "
                     "as in gfx942:sramecc+:xnack-",
                     text, target->arch->name);
}

static void write_id(struct target *target)
{
    static const char *const sramecc[] = {
        [FEATURE_ANY] = "", [FEATURE_OFF] = ":sramecc-", [FEATURE_ON] = ":sramecc+"};
    static const char *const xnack[] = {
        [FEATURE_ANY] = "", [FEATURE_OFF] = ":xnack-", [FEATURE_ON] = ":xnack+"};
    char *end = stpcpy(target->id, target->arch->name);
    stpcpy(stpcpy(end, sramecc[target->sramecc]), xnack[target->xnack]);
}

bool target_parse(const char *text, struct target *target, struct kiln_error *error)
{
    static const char triple[] = "amdgcn-amd-amdhsa--";
    char copy[LONGEST_TEXT + 1] = "";
    if (!normalise(text ? text : "", copy, error))
        return false;
    if (strpbrk(copy, ",;"))
        return error_set(error, KILN_UNKNOWN_ARCH,
                         "'%s' is a list where one target is wanted; ask for each in turn, or use "
                         "`kiln prebuild`",
                         copy);

    char *rest = text_starts_with(copy, triple) ? copy + strlen(triple) : copy;
    const char *name = strsep(&rest, ":");
    struct target parsed = {.arch = find_arch(name)};
    if (!parsed.arch)
        return arch_unknown(name, error);
    while (rest) {
        if (!set_feature(&parsed, strsep(&rest, ":"), error))
            return false;
    }
    write_id(&parsed);
    *target = parsed;
    return true;
}

static bool add_target(json_t *ids, const char *text, struct kiln_error *error)
{
    struct target target;
    if (!target_parse(text, &target, error))
        return false;
    if (json_array_has_string(ids, target.id))
        return true;
    return json_array_append_new(ids, json_string(target.id)) == 0 || error_no_memory(error);
}

json_t *target_parse_list(const char *text, struct kiln_error *error)
{
    AUTO_FREE char *copy = must_copy(text ? text : "");
    json_auto_t *ids = must(json_array());
    for (char *rest = copy; rest;) {
        const char *word = strsep(&rest, ",;" WHITE_SPACE);
        if (*word && !add_target(ids, word, error))
            return NULL;
    }
    return json_array_size(ids) > 0 || no_target(error) ? json_incref(ids) : NULL;
}

static bool feature_serves(enum feature built, enum feature wanted)
{
    return built == FEATURE_ANY || built == wanted;
}

bool target_serves(const struct target *built, const struct target *wanted)
{
    return built->arch == wanted->arch && feature_serves(built->sramecc, wanted->sramecc) &&
           feature_serves(built->xnack, wanted->xnack);
}
