#include "daemon/backend/verbatim/name_use.h"

#include "client/protocol/neutral_name.h"

/* An object can depend on the name without holding it, as through sizeof(__FILE__). These are the
 * ways to ask for the name. __PRETTY_FUNCTION__ has it in the type of a lambda. */
static const char *const askers[] = {
    "__FILE__",        "__FILE_NAME__",       "__BASE_FILE__",
    "__builtin_FILE",  "__builtin_FILE_NAME", "__builtin_source_location",
    "source_location", "__PRETTY_FUNCTION__",
};

/* The compiler names this macro in the error that it gives where an asker is expanded. */
#define TRAP "__kiln_name_is_used"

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

/* A macro with too many arguments is an error as soon as it is expanded, even if the result would
 * only be made into a string or dropped. */
void name_use_forbid(struct strings *options)
{
    STRINGS_ADD(options, "-w", "-D" TRAP "(one)=");
    for (size_t i = 0; i < COUNT_OF(askers); i++)
        strings_addf(options, "-D%s=" TRAP "(1,2)", askers[i]);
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
