/* kiln doctor: what Kiln has found on this machine, and whether it works. */
#include "client/base/base.h"
#include "tools/kiln/cli/command.h"
#include "tools/kiln/cli/remote_rows.h"
#include "tools/kiln/cli/table.h"
#include "tools/kiln/cli/words.h"

/* __TIME__ keeps it out of the cache, so the compiler really runs. */
#define TRIAL(arch)                                                                      \
    "{\"source\": \"__global__ void trial(char *x) { x[threadIdx.x] = __TIME__[0]; }\"," \
    " \"name\": \"doctor.hip\", \"arch\": \"" arch "\", \"timeout_ms\": 60000}"

static void try_compiling(json_t *findings)
{
    bool has_rocm = json_is_object(json_object_get(findings, "toolchain"));
    const char *trial = has_rocm ? TRIAL("gfx90a") : TRIAL("sm_80");
    struct kiln_error problem;
    struct kiln_result *result = kiln_compile(command_client(), trial, &problem);
    bool failed = !result || kiln_result_reason(result, &problem);
    json_object_set_new(findings, "compiles", json_boolean(!failed));
    if (failed && problem.kind != KILN_FROZEN)
        json_array_append_new(json_object_get(findings, "problems"), error_to_json(&problem));
    kiln_result_free(result);
}

static const char *describe_confinement(const json_t *confinement)
{
    bool filtered = json_get_boolean(confinement, "seccomp");
    if (json_get_integer(confinement, "landlock") > 0)
        return filtered ? "confined by Landlock and seccomp"
                        : "confined by Landlock; this kernel lacks seccomp";
    return filtered ? "may write anywhere: this kernel lacks Landlock; seccomp holds"
                    : "not confined: this kernel lacks Landlock and seccomp";
}

static void add_toolchain(struct table *table, const json_t *findings)
{
    const json_t *toolchain = json_object_get(findings, "toolchain");
    if (!json_is_object(toolchain))
        return;
    const char *headers = json_get_string(toolchain, "include_dir");
    table_add_pair(table, "toolchain", json_get_string(toolchain, "name"));
    table_add_pair(table, "hipRTC", json_get_string(toolchain, "library"));
    table_add_pair(table, "HIP headers",
                   headers ? headers
                           : "none: templates and device-only sources work, host code does not");
}

static void add_trial(struct table *table, const json_t *findings)
{
    if (!json_object_get(findings, "compiles"))
        return;
    table_add_pair(table, "trial",
                   json_get_boolean(findings, "compiles") ? "compiled" : "not compiled");
    const json_t *confinement = json_object_get(findings, "confinement");
    table_add_pair(table, "workers", confinement ? describe_confinement(confinement) : NULL);
}

static void print_findings(const json_t *findings)
{
    struct table *table = table_new((const char *const[]){"", "", NULL});
    table_add(table, "daemon");
    table_add(table, "kilnd %s, pid %d, up to %d workers", json_get_string(findings, "version"),
              (int)json_get_integer(findings, "pid"),
              (int)json_get_integer(findings, "max_workers"));
    table_add_pair(table, "socket", json_get_string(findings, "socket"));
    table_add_pair(table, "cache", json_get_string(findings, "cache"));
    table_add_pair(table, "size limit",
                   words_for_bytes(json_get_integer(findings, "max_bytes")).text);
    add_toolchain(table, findings);
    table_add_pair(table, "NVRTC",
                   json_get_string(json_object_get(findings, "cuda_toolchain"), "library"));
    add_trial(table, findings);
    remote_rows_add(table, findings);
    table_add_pair(table, "notice", json_get_string(findings, "notice"));
    table_finish(table);
}

static int report_problems(const json_t *problems)
{
    int code = 0;
    for (size_t i = 0; i < json_array_size(problems); i++) {
        struct kiln_error problem;
        error_from_json(&problem, json_array_get(problems, i));
        command_report("problem", &problem);
        code = MAX(code, failure_class(problem.kind)->exit_code);
    }
    return code;
}

static int run(int argc, char **argv)
{
    command_parse_json_option(argc, argv);
    if (optind < argc)
        return command_usage_error("unexpected '%s'", argv[optind]);
    struct kiln_error error;
    json_auto_t *findings = command_ask("doctor", &error);
    if (!findings)
        return command_fail(&error);
    if (json_object_get(findings, "processors"))
        try_compiling(findings);
    (command_wants_json() ? command_print_json : print_findings)(findings);
    return report_problems(json_object_get(findings, "problems"));
}

const struct command command_doctor = {
    .name = "doctor",
    .summary = "Check the toolchain, the daemon and the cache",
    .help = "Usage: kiln doctor [--json]\n"
            "\n"
            "Shows the daemon, the cache and the toolchain that these settings lead to, and\n"
            "compiles a small kernel. Exits with 0 if it finds no problem. One compiler is\n"
            "enough: ROCm's or CUDA's.\n"
            "\n"
            "Example:\n"
            "  kiln doctor\n",
    .run = run,
};
