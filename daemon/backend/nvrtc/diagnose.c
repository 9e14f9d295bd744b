/* Reads the log of NVRTC and its assembler. */
#include "client/base/base.h"
#include "daemon/backend/nvrtc/nvrtc.h"

/* Each pattern is matched against the whole line of the first error. */
static const struct symptom {
    const char *pattern;
    enum kiln_class kind;
} symptoms[] = {
    {"*: #error directive: *", KILN_COMPILE_ERROR},
    {"*@(No space left on device|Input/output error|Too many open files)*", KILN_IO_ERROR},
    {"*: @(out of memory|Memory allocation failure)*", KILN_OUT_OF_MEMORY},
    {"nvrtc: error: failed to open*", KILN_NO_TOOLCHAIN},
    {"*: @(cannot|could not) open source file *", KILN_MISSING_HEADER},
    {"ptxas*@(not supported on|requires) .target*", KILN_MISSING_FEATURE},
    {"*identifier \"__builtin_amdgcn_*", KILN_MISSING_FEATURE},
    {"ptxas*uses too much*", KILN_RESOURCE_LIMIT},
    {"*Formal parameter space overflowed*", KILN_RESOURCE_LIMIT},
    {"ptxas application ptx input*", KILN_UNSUPPORTED_ASM},
    {"*asm constraint letter*", KILN_UNSUPPORTED_ASM},
};

/* The front end writes "FILE(LINE): error: ", and the assembler "ptxas ... fatal   : ". */
static const char *const markers[] = {"error: ", "Error: ", "error   : ", "fatal   : "};

/* Returns the message of a line that reports an error, or NULL. Indented lines quote the source. */
static const char *find_message(const char *line)
{
    for (size_t i = 0; line[0] != ' ' && i < COUNT_OF(markers); i++) {
        const char *marker = strstr(line, markers[i]);
        if (marker && !memmem(line, (size_t)(marker - line), "): warning", strlen("): warning")))
            return marker + strlen(markers[i]);
    }
    return NULL;
}

static enum kiln_class classify(const char *line)
{
    for (size_t i = 0; i < COUNT_OF(symptoms); i++) {
        if (text_matches(line, symptoms[i].pattern))
            return symptoms[i].kind;
    }
    return KILN_COMPILE_ERROR;
}

/* Adds the error's file and line, if it has a full path. Other names are of Kiln's wrapper or of
 * NVRTC's built-in text, and would mean nothing to the user. */
static void add_place(struct reason *reason, const char *line)
{
    for (const char *open = strchr(line, '('); line[0] == '/' && open;
         open = strchr(open + 1, '(')) {
        size_t digits = strspn(open + 1, "0123456789");
        if (digits > 0 && text_starts_with(open + 1 + digits, "): ")) {
            reason->file = must_copy_bytes(line, (size_t)(open - line));
            reason->line = strtol(open + 1, NULL, 10);
            return;
        }
    }
}

void nvrtc_diagnose(struct report *report)
{
    AUTO_FREE char *lines = must_copy(report->log);
    const char *line = NULL;
    const char *message = NULL;
    for (char *rest = lines; rest && !message; message = find_message(line))
        line = strsep(&rest, "\n");
    struct kiln_error error;
    if (message)
        error_set(&error, classify(line), "%s", message);
    else
        error_set(&error, KILN_COMPILER_CRASH, "NVRTC failed, and its log names no error");
    reason_set(&report->reason, &error);
    if (message)
        add_place(&report->reason, line);
}
