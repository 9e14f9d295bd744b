#include "daemon/backend/verbatim/name_use.h"

#include "cache/keys/facts.h"
#include "client/protocol/neutral_name.h"

/* The compiler names this macro in the error that it gives where a name is asked for. */
#define TRAP "__kiln_name_is_used"
#define TRAP_ANYWHERE TRAP "(1,2)"
#define TRAP_IN_SOURCE "__kiln_at(__INCLUDE_LEVEL__)"

/* This holds the program's name in the type of a lambda, even in a header's template. */
#define PRETTY_FUNCTION "__PRETTY_FUNCTION__"

/*
 * An object can depend on the name without holding it, as through sizeof(__FILE__). These options
 * turn each way to ask for it into a call of TRAP with too many arguments. That is an error as soon
 * as it is expanded, even if the result would only be made into a string.
 *
 * In a header, __FILE__ is the header's own name, so there TRAP gets only one argument.
 */
static const char *const traps[] = {
    "-w",
    "-D" TRAP "(one)=\"header\"",
    "-D__kiln_level_0=1,2",
    "-D__kiln_call(arguments)=" TRAP "(arguments)",
    "-D__kiln_paste(level)=__kiln_call(__kiln_level_##level)",
    "-D__kiln_at(level)=__kiln_paste(level)",
    "-D__FILE__=" TRAP_IN_SOURCE,
    "-D__FILE_NAME__=" TRAP_IN_SOURCE,
    "-D__BASE_FILE__=" TRAP_ANYWHERE,
    "-D__builtin_FILE=" TRAP_ANYWHERE,
    "-D__builtin_FILE_NAME=" TRAP_ANYWHERE,
    "-D__builtin_source_location=" TRAP_ANYWHERE,
};

static bool mentions_pretty_function(const char *text, size_t size)
{
    return memmem(text, size, PRETTY_FUNCTION, strlen(PRETTY_FUNCTION)) != NULL;
}

/* System headers are left out, since they only pass the text on whole, as assert() does. */
static bool user_mentions_pretty_function(const struct compilation *compilation)
{
    const struct unit *unit = compilation->unit;
    for (size_t i = 0; i < unit->file_count; i++) {
        if (mentions_pretty_function(unit->files[i].data, unit->files[i].size))
            return true;
    }
    STRINGS_FOR_EACH (option, &unit->options) {
        if (mentions_pretty_function(option, strlen(option)))
            return true;
    }
    MAP_FOR_EACH (fact, &compilation->dependencies.files) {
        if (!fact_is_file(fact->value))
            continue;
        size_t size = 0;
        AUTO_FREE char *path = place_locate(fact->key, compilation->dependencies.user_roots);
        AUTO_FREE char *text = path ? file_read(path, UNIT_MAX_FILE_BYTES, &size, NULL) : NULL;
        if (!text || mentions_pretty_function(text, size))
            return true;
    }
    return false;
}

/* The drop-in replaces the whole name in the log, but not one that the linker has made from it. */
static bool shows_name(const struct compilation *compilation)
{
    struct blob code = compilation->code;
    AUTO_FREE char *rest = must(text_replace(compilation->report.log, &NEUTRAL_NAME[1], ""));
    return strstr(rest, NEUTRAL_STEM) ||
           (code.size > 0 && memmem(code.data, code.size, NEUTRAL_STEM, strlen(NEUTRAL_STEM)));
}

bool name_use_needs_test(const struct compilation *compilation)
{
    return text_equals(compilation->unit->name, NEUTRAL_NAME) && !shows_name(compilation) &&
           !compilation->dependencies.sought_source && !strstr(compilation->text, NEUTRAL_STEM);
}

void name_use_forbid(const struct compilation *compilation, struct strings *options)
{
    for (size_t i = 0; i < COUNT_OF(traps); i++)
        strings_add(options, traps[i]);
    strings_addf(options, "-D" PRETTY_FUNCTION "=%s",
                 user_mentions_pretty_function(compilation) ? TRAP_ANYWHERE : TRAP_IN_SOURCE);
}

bool name_use_is_ruled_out(const struct compilation *compilation, const struct worker_result *test)
{
    const char *log = test->answer.report.log;
    return test->answer.compiled ||
           (compilation->report.reason.class && log && *log && !strstr(log, TRAP));
}

void name_use_deny(struct report *report)
{
    AUTO_FREE char *log = report->log;
    report->log = must_format(NEUTRAL_NAME_NOTE "%s", log);
}
