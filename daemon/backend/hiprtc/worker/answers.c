#include "daemon/backend/hiprtc/worker/answers.h"

#define ANSWER_NAME "__kiln_answer"

/* A fatal error keeps clang from instantiating the templates that the source has used. */
static const char early_end[] = "#pragma clang diagnostic fatal \"-W#warnings\"\n#warning\n";

void answers_prompt(struct worker_request *request)
{
    AUTO_FREE char *source = request->source;
    struct buffer text = {0};
    /* The pragma overrides the options that silence warnings or make them errors. */
    buffer_printf(&text,
                  "%s#pragma clang diagnostic push\n"
                  "#pragma clang diagnostic ignored \"-Weverything\"\n"
                  "#pragma clang diagnostic warning \"-Wdeprecated-declarations\"\n"
                  "template <int, class> __attribute__((__deprecated__)) char " ANSWER_NAME "();\n",
                  source);
    for (size_t i = 0; i < (size_t)request->questions; i++)
        buffer_printf(&text,
                      "static_assert(sizeof(" ANSWER_NAME "<%zu, " WORKER_QUESTION ">()), \"\");\n",
                      i, i);
    buffer_printf(&text, "#pragma clang diagnostic pop\n");
    if (request->only_answers) {
        buffer_printf(&text, "%s", early_end);
        STRINGS_ADD(&request->options, "-ferror-limit=0", "-Wno-fatal-errors",
                    "-fno-access-control");
    }
    request->source = buffer_finish(&text);
}

/* Reads "...: warning: '__kiln_answer<N, TYPE>' is deprecated". Returns false for other lines. */
static bool read_warning(const char *line, struct string_map *signatures)
{
    static const char start[] = ": warning: '" ANSWER_NAME "<";
    const char *found = strstr(line, start);
    const char *end = found ? strstr(found, ">' is deprecated") : NULL;
    if (!end)
        return false;
    char *rest = NULL;
    size_t number = strtoul(found + strlen(start), &rest, 10);
    rest += strspn(rest, ", ");
    AUTO_FREE char *type = must(text_trim(rest, (size_t)(end - rest)));
    map_set(signatures, short_text_format(WORKER_QUESTION, number).text, type);
    return true;
}

/* Adds a line such as "2 warnings and 1 error generated ...", with fewer warnings. */
static void add_summary(struct buffer *log, const char *line, long removed)
{
    long count = strtol(line, NULL, 10) - removed;
    const char *rest = strchr(strstr(line, "warning"), ' ');
    if (count > 0)
        buffer_printf(log, "%ld warning%s%s\n", count, count == 1 ? "" : "s", rest);
    else if (text_starts_with(rest, " and "))
        buffer_printf(log, "%s\n", text_after(rest, " and "));
}

void answers_collect(struct worker_answer *answer)
{
    AUTO_FREE char *lines = answer->report.log;
    struct buffer log = {0};
    long removed = 0;
    bool is_ours = false;
    for (char *rest = lines; rest && *rest;) {
        const char *line = strsep(&rest, "\n");
        bool may_be_ours = text_starts_with(line, WORKER_QUESTIONS_FILE ":");
        if (may_be_ours && read_warning(line, &answer->signatures)) {
            is_ours = true;
            removed++;
        } else if (*line != ' ') { /* An indented line quotes the source for the line above it. */
            is_ours = is_ours && may_be_ours && strstr(line, ": note: ");
        }
        if (removed > 0 && text_matches(line, "+([0-9]) warning?(s) *generated*"))
            add_summary(&log, line, removed);
        else if (!is_ours)
            buffer_printf(&log, "%s\n", line);
    }
    answer->report.log = buffer_finish(&log);
}
