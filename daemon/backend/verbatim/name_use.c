#include "daemon/backend/verbatim/name_use.h"

#include "client/protocol/neutral_name.h"

/* The compiler names this macro in the error that it gives where a name is asked for. */
#define TRAP "__kiln_name_is_used"
#define TRAP_ANYWHERE TRAP "(1,2)"
#define TRAP_IN_SOURCE "__kiln_at(__INCLUDE_LEVEL__)"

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
    /* This holds the program's name in the type of a lambda, even in a header's template. */
    "-D__PRETTY_FUNCTION__=" TRAP_ANYWHERE,
    /* assert() only passes that text on whole, so the object shows any name in it. Pasting
     * __kiln_ onto the last argument keeps it from being expanded. In the function's declaration
     * that argument starts with `const`, which the last macro restores. */
    "-D__assert_fail(test,file,line,function)=__assert_fail(test,file,line,__kiln_##function)",
    "-D__kiln___PRETTY_FUNCTION__=\"function\"",
    "-D__kiln___ASSERT_FUNCTION=\"function\"",
    "-D__kiln_const=const",
};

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

void name_use_forbid(struct strings *options)
{
    for (size_t i = 0; i < COUNT_OF(traps); i++)
        strings_add(options, traps[i]);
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
