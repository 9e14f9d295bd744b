/* A verbatim unit's order, and its report. verbatim_pch.c has the rest. */
#include "daemon/recipe/verbatim.h"

#include "client/base/fields.h"
#include "client/base/memory.h"
#include "client/base/text.h"
#include "client/error.h"
#include "daemon/diagnose/diagnose.h"
#include "daemon/recipe/workshop.h"
#include "daemon/worker/order.h"
#include "templates/verbatim.h"

#include <string.h>

void verbatim_survey(struct survey *survey, const struct unit *unit, const char *text,
                     struct findings *findings)
{
    (void)unit, (void)text, (void)findings;
    *survey = (struct survey){.mode = MODE_DEVICE, .dialect = DIALECT_HIP, .has_hip_headers = true};
}

static json_t *list_headers(const struct unit *unit)
{
    json_t *headers = json_array();
    for (size_t i = 1; i < unit->file_count; i++)
        json_array_append_new(headers, json_pack("[s, s]", verbatim_header_name(&unit->files[i]),
                                                 unit->files[i].data));
    return headers;
}

/* Folders keep their real paths: the compiler treats one that it knows by two names otherwise. */
json_t *verbatim_order(const struct unit *unit, const struct survey *survey,
                       const json_t *user_roots, const struct layout *layout, const char *folder)
{
    (void)survey, (void)user_roots, (void)layout;
    AUTO_FREE char *empty = workshop_empty_folder(folder);
    json_t *options = json_pack("[s, s]", "-I", VIEW_PREFIX VIEW_START_ROOT);
    json_array_extend(options, unit->options);
    return json_pack("{s:s, s:s, s:s, s:s, s:o, s:o, s:O, s:b, s:{s:s}}", "op", "compile", "arch",
                     unit->target.id, "name", unit->name, "source", unit->files[0].data, "headers",
                     list_headers(unit), "options", options, "names", unit->names, "bitcode",
                     json_array_has_string(unit->options, "-fgpu-rdc"), "sealed", VIEW_START_ROOT,
                     empty);
}

/* The compiler's words as they are, but for its FOLDER/comgr-RANDOM/KIND/ before each name. */
static char *without_temporary_folders(const char *log, const char *folder)
{
    AUTO_FREE char *start = must_format("%s/comgr-", folder);
    char *tidy = must_alloc(strlen(log) + 1);
    char *end = tidy;
    for (const char *path = strstr(log, start); path; path = strstr(log, start)) {
        end = mempcpy(end, log, (size_t)(path - log));
        log = path + strlen(start);
        for (int step = 0; step < 2; step++) {
            size_t length = strcspn(log, "/\n");
            log += log[length] == '/' ? length + 1 : 0;
        }
    }
    memcpy(end, log, strlen(log) + 1);
    return tidy;
}

/* Whatever killed a worker stays a crash: the drop-in would give any other fault to its caller. */
json_t *verbatim_report(const struct unit *unit, const struct survey *survey,
                        const struct ending *ending, const char *folder)
{
    bool answered = ending->kind == ENDING_ANSWERED;
    const char *said = json_get_string(ending->answer, "log");
    AUTO_FREE char *log = answered ? without_temporary_folders(said ? said : "", folder)
                                   : workshop_collect_log(folder, NULL);
    json_t *report = json_pack("{s:o, s:s}", "log", text_to_json(log), "dialect", "hip");
    static const char *const of_objects[] = {"kernels", "names", "code_object_version"};
    if (!answered)
        json_object_set_new(report, "reason", error_to_json(&ending->error));
    else if (!json_get_boolean(ending->answer, "compiled"))
        json_object_set_new(report, "reason", diagnose(log, &unit->target, survey));
    else
        for (size_t i = 0; i < COUNT_OF(of_objects); i++)
            json_object_set(report, of_objects[i], json_object_get(ending->answer, of_objects[i]));
    return report;
}
