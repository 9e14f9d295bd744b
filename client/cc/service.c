#include "client/cc/service.h"

#include "client/base/process.h"
#include "client/cc/depfile.h"
#include "client/cc/explain.h"
#include "client/cc/output.h"
#include "client/connection/client.h"
#include "client/protocol/pass_counts.h"
#include "client/protocol/ptx_mode.h"

#define PTX_VARIABLE "KILN_PTX"

/* One module of an engine can take far longer than any single kernel. */
enum { TIMEOUT_MS = 2 * 60 * 60 * 1000 };

/* ---- Asking the daemon ---- */

/* The results for a list of jobs, in their order. */
struct results {
    struct kiln_result **items;
    size_t count;
};

#define AUTO_RESULTS __attribute__((cleanup(results_clear))) struct results

static void results_clear(struct results *results)
{
    for (size_t i = 0; i < results->count; i++)
        kiln_result_free(results->items[i]);
    free((void *)results->items);
    *results = (struct results){0};
}

static const char *part_of(struct kiln_result *result, const char *name)
{
    const char *text = json_get_string(json_object_get(result_fields(result), "parts"), name);
    return text ? text : "";
}

/* Returns NULL if a word is not UTF-8. The caller frees the text. */
static char *write_spec(const struct job *job, bool shims, const char *dialect)
{
    AUTO_FREE char *command = strings_join(&job->spec.command, " ");
    json_auto_t *as_utf8 = json_string(command);
    struct cc_spec spec = job->spec;
    spec.shims = shims;
    spec.library_path = (char *)variable_get("LD_LIBRARY_PATH");
    json_auto_t *fields =
        json_pack("{s:s, s:i, s:s*, s:s*, s:o}", "arch", job->target, "timeout_ms", TIMEOUT_MS,
                  "dialect", dialect, "ptx", shims ? variable_get(PTX_VARIABLE) : NULL, "cc",
                  codec_write(&cc_spec_codec, &spec));
    return as_utf8 ? json_dumps(fields, JSON_COMPACT) : NULL;
}

/* A failure that lies in the source is final. After any other, the real compiler has its turn. */
static bool is_final(struct kiln_result *result, struct pass *pass)
{
    struct kiln_error reason;
    if (!kiln_result_reason(result, &reason))
        return true;
    enum remembered remembered = failure_class(reason.kind)->remembered;
    return remembered == REMEMBERED_UNTIL_INPUTS_CHANGE ||
           pass_set(pass, kiln_class_name(reason.kind), "%s", reason.message);
}

/* A block on one pass stops the build, whatever has become of the others. So does a list of blocks
 * that cannot be read. */
static struct kiln_result *find_blocked(const struct results *results)
{
    for (size_t i = 0; i < results->count; i++) {
        struct kiln_error reason;
        if (kiln_result_reason(results->items[i], &reason) &&
            (failure_class(reason.kind)->remembered == REMEMBERED_UNTIL_LIFTED ||
             text_starts_with(reason.message, BLOCKS_UNREADABLE_PREFIX)))
            return results->items[i];
    }
    return NULL;
}

static bool ask(struct kiln_client *client, const struct job *jobs, size_t count, bool shims,
                const char *dialect, struct results *results, struct pass *pass)
{
    results_clear(results);
    *results = (struct results){must_alloc(count * sizeof(struct kiln_result *)), count};
    AUTO_STRINGS specs = {0};
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *spec = write_spec(&jobs[i], shims, dialect);
        if (!spec)
            return pass_set(pass, "not_utf8", "an argument is not UTF-8");
        strings_add(&specs, spec);
    }
    struct kiln_error error;
    __auto_type send = explain_is_wanted() ? explain_batch : kiln_compile_batch;
    if (!send(client, (const char *const *)specs.items, count, results->items, &error))
        return pass_set(pass, "no_daemon", "%s", error.message);
    bool is_blocked = find_blocked(results) != NULL;
    for (size_t i = 0; i < count && !is_blocked; i++) {
        if (!is_final(results->items[i], pass))
            return false;
    }
    return true;
}

static bool are_hits(const struct results *results)
{
    for (size_t i = 0; i < results->count; i++) {
        if (text_matches(kiln_result_field(results->items[i], "cache"), "@(miss|joined)"))
            return false;
    }
    return true;
}

/* ---- Probes ---- */

static bool ask_probe(struct kiln_client *client, const struct strings *command,
                      struct results *results, struct pass *pass)
{
    AUTO_MAP variables = {0};
    for (char **variable = environ; *variable; variable++) {
        if (cc_variable_steers_clang(*variable))
            map_set(&variables, *variable, NULL);
    }
    map_sort(&variables);
    struct job job = {(char *)"cpu", .spec.command = *command};
    MAP_FOR_EACH (variable, &variables)
        strings_add(&job.spec.environment, variable->key);
    bool is_answered = ask(client, &job, 1, false, NULL, results, pass);
    strings_clear(&job.spec.environment);
    return is_answered;
}

static bool serve_probe(struct kiln_client *client, const struct invocation *invocation,
                        struct served *served, struct pass *pass)
{
    AUTO_RESULTS results = {0};
    if (!ask_probe(client, &invocation->command, &results, pass))
        return false;
    fputs(kiln_result_field(results.items[0], "log"), stderr);
    size_t size = 0;
    const void *printed = kiln_result_code(results.items[0], &size);
    file_write_all(STDOUT_FILENO, printed, size);
    *served = (struct served){!text_equals(part_of(results.items[0], CC_PART_STATUS), "0"),
                              are_hits(&results)};
    return true;
}

/* Which GPU is 'native' depends on more than files, and a worker may not open one. So for such a
 * command the driver is run here, each time. */
static bool find_jobs(struct kiln_client *client, const struct invocation *invocation,
                      struct jobs *jobs, struct pass *pass)
{
    AUTO_FREE char *listing = NULL;
    AUTO_RESULTS results = {0};
    if (invocation->names_this_machine)
        listing = process_read(&invocation->ask_for_jobs, environ, STDERR_FILENO, NULL);
    else if (ask_probe(client, &invocation->ask_for_jobs, &results, pass))
        listing = must_copy(kiln_result_field(results.items[0], "log"));
    else
        return false;
    return listing ? jobs_read(jobs, listing, invocation, pass)
                   : pass_set(pass, "rejected", "the driver failed");
}

/* ---- Compiles ---- */

static struct kiln_result *first_failure(const struct results *results)
{
    if (find_blocked(results))
        return find_blocked(results);
    for (size_t i = 0; i < results->count; i++) {
        if (kiln_result_status(results->items[i]) != KILN_OK)
            return results->items[i];
    }
    return NULL;
}

/* The shims supply names, and translate PTX. They must not hide any other failure. */
static bool may_need_shims(struct kiln_result *failure)
{
    struct kiln_error reason;
    return failure && kiln_result_reason(failure, &reason) && !strstr(reason.message, "[-Werror") &&
           (reason.kind == KILN_COMPILE_ERROR || reason.kind == KILN_PTX_ON_AMD);
}

static bool agree_on_dialect(const struct results *results)
{
    const char *first = kiln_result_field(results->items[0], "dialect");
    for (size_t i = 1; i < results->count; i++) {
        const char *own = kiln_result_field(results->items[i], "dialect");
        if (first && own && !text_equals(own, first))
            return false;
    }
    return true;
}

/* All passes must lay out types alike. If any has met HIP's headers, all get that dialect. */
static bool ask_with_shims(struct kiln_client *client, const struct jobs *jobs,
                           struct results *results, struct pass *pass)
{
    return ask(client, jobs->items, jobs->count, true, NULL, results, pass) &&
           (agree_on_dialect(results) ||
            ask(client, jobs->items, jobs->count, true, "hip", results, pass));
}

/* The driver runs its jobs in turn, and stops at the first that fails. */
static void print_logs(const struct results *results)
{
    for (size_t i = 0; i < results->count; i++) {
        fputs(kiln_result_field(results->items[i], "log"), stderr);
        if (kiln_result_status(results->items[i]) != KILN_OK)
            return;
    }
}

static void print_own_line(const char *label, const char *text)
{
    AUTO_FREE char *line = must_format("kiln: %s: %s\n", label, text);
    text_print(stderr, line);
}

/* What the shims make of a source is news only if they get past the compiler's own first error. */
static void report_failure(const struct results *plain, const struct results *shimmed)
{
    struct kiln_error reason;
    struct kiln_error with_shims;
    struct kiln_result *blocked = find_blocked(shimmed->count > 0 ? shimmed : plain);
    kiln_result_reason(blocked ? blocked : first_failure(plain), &reason);
    if (blocked) {
        print_own_line(kiln_class_name(reason.kind), reason.message);
        return;
    }
    print_logs(plain);
    if (first_failure(shimmed) && kiln_result_reason(first_failure(shimmed), &with_shims) &&
        !text_equals(with_shims.message, reason.message)) {
        print_own_line("note", "with CUDA's names supplied, the source fails as follows");
        print_logs(shimmed);
        reason = with_shims;
    }
    print_own_line(kiln_class_name(reason.kind), reason.message);
}

static bool write_outputs(const struct invocation *invocation, const struct jobs *jobs,
                          const struct results *results, struct pass *pass)
{
    AUTO_STRINGS lists = {0};
    for (size_t i = results->count; invocation->depfile.path && i-- > 0;)
        strings_add(&lists, part_of(results->items[i], CC_PART_DEPENDENCIES));
    struct kiln_error error;
    return (output_write_object(invocation, jobs, results->items, &error) &&
            (lists.count == 0 || depfile_write(&invocation->depfile, &lists, &error))) ||
           pass_set(pass, kiln_class_name(error.kind), "%s", error.message);
}

static bool run_jobs(struct kiln_client *client, const struct invocation *invocation,
                     const struct jobs *jobs, struct served *served, struct pass *pass)
{
    AUTO_RESULTS plain = {0};
    AUTO_RESULTS shimmed = {0};
    if (!ask(client, jobs->items, jobs->count, false, NULL, &plain, pass) ||
        (may_need_shims(first_failure(&plain)) && !ask_with_shims(client, jobs, &shimmed, pass)))
        return false;
    if (explain_is_wanted())
        return true;
    const struct results *last = shimmed.count > 0 ? &shimmed : &plain;
    bool has_failed = first_failure(last) != NULL;
    if (!has_failed && !write_outputs(invocation, jobs, last, pass))
        return false;

    *served = (struct served){has_failed, are_hits(&plain) && are_hits(&shimmed)};
    fputs(jobs->warnings.text ? jobs->warnings.text : "", stderr);
    if (has_failed)
        report_failure(&plain, &shimmed);
    else
        print_logs(last);
    if (has_failed && file_is_regular(invocation->output))
        unlink(invocation->output);
    const char *notice = kiln_result_field(plain.items[0], "notice");
    if (notice)
        print_own_line("warning", notice);
    return true;
}

bool service_run(struct kiln_client *client, const struct invocation *invocation,
                 struct served *served, struct pass *pass)
{
    if (invocation->kind != INVOCATION_COMPILE)
        return serve_probe(client, invocation, served, pass);
    enum ptx_mode mode;
    struct kiln_error error;
    if (!ptx_mode_parse(PTX_VARIABLE, variable_get(PTX_VARIABLE), &mode, &error)) {
        print_own_line(kiln_class_name(error.kind), error.message);
        *served = (struct served){.status = 1};
        return true;
    }
    struct jobs jobs = {0};
    bool is_served = find_jobs(client, invocation, &jobs, pass) &&
                     run_jobs(client, invocation, &jobs, served, pass);
    jobs_clear(&jobs);
    return is_served;
}
