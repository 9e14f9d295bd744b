#include "daemon/compile/diagnose.h"

#include "client/base/memory.h"
#include "client/base/text.h"
#include "client/error.h"

#include <fnmatch.h>
#include <string.h>

/* hipRTC gives one code for all of these, so only the words tell them apart. */
static const struct symptom {
    const char *pattern;
    enum kiln_class kind;
} symptoms[] = {
    {"*No space left on device*", KILN_IO_ERROR},
    {"*Disk quota exceeded*", KILN_IO_ERROR},
    {"*Input/output error*", KILN_IO_ERROR},
    {"*Too many open files*", KILN_IO_ERROR},
    {"*Cannot allocate memory*", KILN_OUT_OF_MEMORY},
    {"'*' file not found*", KILN_MISSING_HEADER},
    {"cannot open file*", KILN_MISSING_HEADER},
    {"invalid @(in|out)put constraint '*([=+&])[flhd]'*", KILN_PTX_ON_AMD},
    {"could*n?t allocate *put reg* for constraint '[flhd]'*", KILN_PTX_ON_AMD},
    {"*needs target feature*", KILN_MISSING_FEATURE},
    {"local memory * exceeds limit*", KILN_RESOURCE_LIMIT},
    {"stack frame size * exceeds limit*", KILN_RESOURCE_LIMIT},
    {"ran out of registers*", KILN_RESOURCE_LIMIT},
};

/* The first error in a log. Its pointers are owned. */
struct complaint {
    char *file; /* NULL if it names no place. */
    long line;
    char *message;
    char *assembly; /* The line of inline assembly that it is about, or NULL. */
};

static const char *line_start(const char *text, const char *within)
{
    const char *newline = memrchr(text, '\n', (size_t)(within - text));
    return newline ? newline + 1 : text;
}

/* `prefix` is "FILE:LINE:COLUMN: " and perhaps "fatal ", or else no place. */
static void read_place(struct complaint *complaint, const char *prefix, size_t length)
{
    char *file = must_copy_bytes(prefix, length);
    for (char *colon = strchr(file, ':'); colon; colon = strchr(colon + 1, ':')) {
        if (file[0] != '<' && fnmatch(":+([0-9]):+([0-9]): *", colon, FNM_EXTMATCH) == 0) {
            complaint->line = strtol(colon + 1, NULL, 10);
            *colon = '\0';
            complaint->file = file;
            return;
        }
    }
    free(file);
}

/* The assembler quotes the line below its place, perhaps behind a margin such as "1 | ". */
static char *find_assembly(const char *text, const char *next_error)
{
    const char *place = strstr(text, "<inline asm>:");
    const char *quote = place && (!next_error || place < next_error) ? strchr(place, '\n') : NULL;
    if (!quote)
        return NULL;
    quote += strspn(quote, "\n 0123456789|\t");
    return must_copy_bytes(quote, strcspn(quote, "\n"));
}

static struct complaint read_complaint(const char *log)
{
    const char *marker = strstr(log, "error: ");
    const char *message = marker ? marker + strlen("error: ") : log;
    struct complaint complaint = {.message = must_copy_bytes(message, strcspn(message, "\n"))};
    if (marker) {
        const char *start = line_start(log, marker);
        read_place(&complaint, start, (size_t)(marker - start));
        complaint.assembly = find_assembly(start, strstr(message, "error: "));
    }
    return complaint;
}

static bool is_amd_instruction(const char *assembly)
{
    return fnmatch("@(.|@(v|s|ds|global|buffer|tbuffer|flat|scratch|image)_)*", assembly,
                   FNM_EXTMATCH) == 0;
}

static enum kiln_class classify(const struct complaint *complaint)
{
    for (size_t i = 0; i < COUNT_OF(symptoms); i++) {
        if (fnmatch(symptoms[i].pattern, complaint->message, FNM_EXTMATCH) == 0)
            return symptoms[i].kind;
    }
    if (complaint->assembly)
        return is_amd_instruction(complaint->assembly) ? KILN_UNSUPPORTED_ASM : KILN_PTX_ON_AMD;
    return KILN_COMPILE_ERROR;
}

/* ROCm 6 assembles from bitcode, which has forgotten where an instruction stood. */
static void locate_assembly(struct complaint *complaint, const char *name, const char *source)
{
    AUTO_FREE char *mnemonic =
        must_copy_bytes(complaint->assembly, strcspn(complaint->assembly, " \t;"));
    const char *found = *mnemonic ? strstr(source, mnemonic) : NULL;
    if (!found)
        return;
    complaint->file = must_copy(name);
    complaint->line = 1;
    for (; source < found; source++)
        complaint->line += *source == '\n';
}

static void explain(const struct complaint *complaint, const struct target *target,
                    struct kiln_error *error)
{
    enum kiln_class kind = classify(complaint);
    if (kind == KILN_PTX_ON_AMD)
        error_set(error, kind, "this is PTX, NVIDIA's assembly, which %s cannot run: %s",
                  target->id, complaint->assembly ? complaint->assembly : complaint->message);
    else if (kind == KILN_UNSUPPORTED_ASM)
        error_set(error, kind, "%s cannot assemble '%s': %s", target->id, complaint->assembly,
                  complaint->message);
    else if (*complaint->message)
        error_set(error, kind, "%s", complaint->message);
    else
        error_set(error, KILN_IO_ERROR, "the compiler failed without a word; is /tmp full?");
}

json_t *diagnose(const char *log, const struct target *target, const char *name, const char *source)
{
    struct complaint complaint = read_complaint(log);
    if (!complaint.file && complaint.assembly)
        locate_assembly(&complaint, name, source);
    struct kiln_error error;
    explain(&complaint, target, &error);
    json_t *reason = error_to_json(&error);
    if (complaint.file) {
        json_object_set_new(reason, "file", text_to_json(complaint.file));
        json_object_set_new(reason, "line", json_integer(complaint.line));
    }
    free(complaint.file);
    free(complaint.message);
    free(complaint.assembly);
    return reason;
}
