#include "daemon/backend/verbatim/name_use.h"

#include "cache/keys/facts.h"
#include "client/protocol/neutral_name.h"

/* An object can depend on the name without holding it, as through sizeof(__FILE__). These are the
 * ways to ask for the name. __PRETTY_FUNCTION__ has it in the type of a lambda. */
static const char *const askers[] = {
    "__FILE__",        "__FILE_NAME__",       "__BASE_FILE__",
    "__builtin_FILE",  "__builtin_FILE_NAME", "__builtin_source_location",
    "source_location", "__PRETTY_FUNCTION__",
};

static bool mentions_asker(const char *text, size_t size)
{
    for (size_t i = 0; i < COUNT_OF(askers); i++) {
        if (memmem(text, size, askers[i], strlen(askers[i])))
            return true;
    }
    return false;
}

static bool any_mentions_asker(const struct strings *texts)
{
    STRINGS_FOR_EACH (text, texts) {
        if (mentions_asker(text, strlen(text)))
            return true;
    }
    return false;
}

/* System headers are left out, since they only pass the name on whole, as assert() does. */
static bool header_mentions_asker(const struct dependencies *dependencies)
{
    MAP_FOR_EACH (fact, &dependencies->files) {
        if (!fact_is_file(fact->value))
            continue;
        size_t size = 0;
        AUTO_FREE char *path = place_locate(fact->key, dependencies->user_roots);
        AUTO_FREE char *text = path ? file_read(path, UNIT_MAX_FILE_BYTES, &size, NULL) : NULL;
        if (!text || mentions_asker(text, size))
            return true;
    }
    return false;
}

static bool may_ask_for_name(const struct compilation *compilation)
{
    const struct unit *unit = compilation->unit;
    for (size_t i = 0; i < unit->file_count; i++) {
        if (mentions_asker(unit->files[i].data, unit->files[i].size))
            return true;
    }
    return any_mentions_asker(&unit->options) || any_mentions_asker(&unit->names) ||
           header_mentions_asker(&compilation->dependencies);
}

/* The drop-in replaces the whole name in the log, but not one that the linker has made from it. */
static bool shows_name(const struct compilation *compilation)
{
    struct blob code = compilation->code;
    AUTO_FREE char *rest = must(text_replace(compilation->report.log, &NEUTRAL_NAME[1], ""));
    return strstr(rest, NEUTRAL_STEM) ||
           (code.size > 0 && memmem(code.data, code.size, NEUTRAL_STEM, strlen(NEUTRAL_STEM)));
}

enum name_use name_use_find(const struct compilation *compilation)
{
    if (!text_equals(compilation->unit->name, NEUTRAL_NAME) || shows_name(compilation))
        return NAME_MATTERS;
    if (!may_ask_for_name(compilation))
        return NAME_UNUSED;
    return compilation->report.reason.class ? NAME_MATTERS : NAME_MENTIONED;
}

void name_use_forbid(struct strings *options)
{
    strings_add(options, "-w");
    for (size_t i = 0; i < COUNT_OF(askers); i++)
        strings_addf(options, "-D%s=@", askers[i]);
}

void name_use_deny(struct report *report)
{
    AUTO_FREE char *log = report->log;
    report->log = must_format(NEUTRAL_NAME_NOTE "%s", log);
}
