#include "daemon/backend/backend.h"

#include "daemon/worker/trace.h"

/* Raise this when facts come to record more, so that entries which lack them no longer serve. */
enum { FACTS_VERSION = 2 };

struct toolchain *backend_find_toolchain(const struct backend *backend, const struct unit *unit,
                                         struct context *context, struct kiln_error *error)
{
    return backend->toolchain ? toolchain_find(backend->toolchain, context, error)
                              : backend->find_toolchain(unit, context->tiers.cache, error);
}

bool backend_is_probe(const struct backend *backend, const struct unit *unit)
{
    return backend->is_probe && backend->is_probe(unit);
}

enum shim_set backend_shims(const struct backend *backend, const struct unit *unit)
{
    if (unit->prelude == PRELUDE_VERBATIM)
        return SHIMS_NONE;
    return unit_is_built_in(unit) ? SHIMS_DEVICE : backend->shims;
}

json_t *backend_key_fields(const struct backend *backend, const struct unit *unit)
{
    struct digest shims = workdir_digest_shims(backend_shims(backend, unit));
    return json_pack("{s:o, s:o}", "shims", digest_to_json(&shims), "recipe",
                     json_sprintf("%s, facts %d", backend->recipe, FACTS_VERSION));
}

void compilation_show_folders(const struct compilation *compilation, struct worker_request *request)
{
    map_set_all(&request->roots, compilation->dependencies.user_roots);
    map_set_all(&request->roots, &compilation->toolchain->layout.roots);
    if (compilation->toolchain->layout.advice && !request->hidden)
        request->hidden = must_copy(compilation->toolchain->layout.foreign_headers);
    workdir_show(compilation->workdir, compilation->shims, request);
}

/* The worker gets a link to the folder, since a request is JSON and a path need not be UTF-8. */
bool compilation_show_current_folder(struct compilation *compilation,
                                     struct worker_request *request)
{
    const char *folder = map_get(compilation->dependencies.user_roots, TRACE_CURRENT_ROOT);
    /* clang crashes unless "." is a folder, as even a deleted one is. */
    AUTO_FREE char *empty = workdir_empty_folder(compilation->workdir);
    const char *target = folder && file_is_folder(folder) ? folder : empty;
    AUTO_FREE char *link = must_format("%s/caller", compilation->workdir);
    map_set(&request->roots, TRACE_CURRENT_ROOT, link);
    unlink(link);
    return symlink(target, link) == 0 ||
           error_from_errno(&compilation->fault, "cannot write %s", link);
}

bool compilation_take_result(struct compilation *compilation, struct worker_result *result)
{
    if (result->end == WORKER_FAULT) {
        compilation->fault = result->error;
        return false;
    }
    codec_clear(&report_codec, &compilation->report);
    compilation->report = result->answer.report;
    result->answer.report = (struct report){0};
    free(compilation->code.data);
    compilation->code = result->output;
    result->output = (struct blob){0};

    if (!compilation->report.log)
        compilation->report.log = must_copy("");
    if (result->end != WORKER_ANSWERED)
        reason_set(&compilation->report.reason, &result->error);
    compilation->elapsed_ms += result->elapsed_ms;
    compilation->timeout_ms = result->end == WORKER_OUT_OF_TIME ? result->timeout_ms : 0;
    dependencies_read_trace(&compilation->dependencies, compilation->workdir);
    return true;
}

const char *log_find_fatal_error(const char *log)
{
    const char *from_library = strstr(log, "LLVM ERROR: ");
    return from_library ? from_library : strstr(log, "fatal error: error in backend: ");
}

/* What a compiler wrote before it crashed may show that the machine is to blame. */
static void explain_crash(const char *log, struct kiln_error *error)
{
    const char *fatal_line = log_find_fatal_error(log);
    fatal_line = fatal_line ? fatal_line : strstr(log, "clang (LLVM option parsing): ");
    if (strstr(log, "No space left on device") || strstr(log, "IO failure on output stream"))
        error_set(error, KILN_IO_ERROR, "the compiler could not write its files; is /tmp full?");
    else if (strstr(log, "LLVM ERROR: out of memory") || strstr(log, "std::bad_alloc"))
        error_set(error, KILN_OUT_OF_MEMORY, "the compiler ran out of memory");
    else if (fatal_line)
        error_set(error, error->kind, "%s: %.*s", error->message, (int)strcspn(fatal_line, "\n"),
                  fatal_line);
}

bool compilation_explain_result(struct compilation *compilation, const struct worker_result *result)
{
    struct report *report = &compilation->report;
    AUTO_FREE char *raw_log = report->log;
    report->log = workdir_collect_log(compilation->workdir, raw_log);

    struct kiln_error error = result->error;
    if (result->end == WORKER_CRASHED)
        explain_crash(report->log, &error);
    if (result->answer.compiled && report->kernels.count == 0)
        error_set(&error, KILN_NO_KERNEL,
                  "%s compiles, but holds no kernel; instantiate a template with --name, as in "
                  "--name 'fill<float>'",
                  compilation->unit->name);
    if (error.kind != KILN_CLASS_NONE)
        reason_set(&report->reason, &error);
    return result->end == WORKER_ANSWERED && !result->answer.compiled;
}

void compilation_clear(struct compilation *compilation)
{
    free(compilation->text);
    free(compilation->source);
    free(compilation->code.data);
    map_clear(&compilation->text_parts);
    codec_clear(&report_codec, &compilation->report);
    dependencies_clear(&compilation->dependencies);
}
