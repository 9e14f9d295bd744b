/* kiln doctor: shows what Kiln has found on this machine, and whether it works. */
#include "client/base/paths.h"
#include "tools/kiln/cli/command.h"

/* __TIME__ keeps this spec out of the cache, so the compiler really runs. */
#define TRIAL(arch)                                                                      \
    "{\"source\": \"__global__ void trial(char *x) { x[threadIdx.x] = __TIME__[0]; }\"," \
    " \"name\": \"doctor.hip\", \"arch\": \"" arch "\", \"timeout_ms\": 60000}"

static void try_compiling(json_t *answer)
{
    bool has_rocm = json_is_object(json_object_get(answer, "toolchain"));
    const char *trial = has_rocm ? TRIAL("gfx90a") : TRIAL("sm_80");
    struct kiln_error problem;
    struct kiln_result *result = kiln_compile(command_client(), trial, &problem);
    bool failed = !result || kiln_result_reason(result, &problem);
    json_object_set_new(answer, "compiles", json_boolean(!failed));
    if (failed && problem.kind != KILN_FROZEN)
        json_array_append_new(json_object_get(answer, "problems"), error_to_json(&problem));
    kiln_result_free(result);
}

/* Only a Python can tell whether the hook knows its Triton. Its last line is the answer. */
static json_t *list_tritons(void)
{
    static const char command[] =
        "python3 -c 'import os, sys; "
        "sys.path = list(filter(None, sys.path)) + [os.environ[\"KILN_HOOK\"]]; "
        "from _kiln_triton import doctor; doctor.main()' </dev/null 2>/dev/null";
    AUTO_FREE char *hook = must(paths_installed("share/kiln/python"));
    /* NOLINTNEXTLINE(cert-env33-c): the command is a constant. */
    FILE *output = setenv("KILN_HOOK", hook, 1) == 0 ? popen(command, "re") : NULL;
    if (!output)
        return json_array();
    AUTO_FREE char *line = NULL;
    json_auto_t *last = NULL;
    for (size_t room = 0; getline(&line, &room, output) > 0;) {
        json_decref(last);
        last = json_loads(line, 0, NULL);
    }
    pclose(output);
    return json_is_array(last) ? json_incref(last) : json_array();
}

static void add_tritons(struct table *table, const json_t *tritons)
{
    for (size_t i = 0; i < json_array_size(tritons); i++) {
        const json_t *triton = json_array_get(tritons, i);
        const char *problem = json_get_string(triton, "problem");
        table_add(table, "Triton");
        table_add(table, "%s in %s: %s%s", json_get_string(triton, "version"),
                  json_get_string(triton, "folder"),
                  problem ? "unknown, so the hook steps aside; " : "served under 'kiln exec'",
                  problem ? problem : "");
    }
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

static void print_answer(const json_t *answer)
{
    struct table *table = TABLE_NEW("", "");
    table_add(table, "daemon");
    table_add(table, "kilnd %s, pid %d, up to %d workers", json_get_string(answer, "version"),
              (int)json_get_integer(answer, "pid"), (int)json_get_integer(answer, "max_workers"));
    table_add_pair(table, "socket", json_get_string(answer, "socket"));
    table_add_pair(table, "cache", json_get_string(answer, "cache"));
    table_add_pair(table, "size limit", format_bytes(json_get_integer(answer, "max_bytes")).text);
    const json_t *toolchain = json_object_get(answer, "toolchain");
    if (json_is_object(toolchain)) {
        const char *none = "none: templates and device-only sources work, host code does not";
        const char *headers = json_get_string(toolchain, "include_dir");
        table_add_pair(table, "toolchain", json_get_string(toolchain, "name"));
        table_add_pair(table, "hipRTC", json_get_string(toolchain, "library"));
        table_add_pair(table, "HIP headers", headers ? headers : none);
    }
    table_add_pair(table, "NVRTC",
                   json_get_string(json_object_get(answer, "cuda_toolchain"), "library"));
    add_tritons(table, json_object_get(answer, "triton"));
    const json_t *compiles = json_object_get(answer, "compiles");
    const json_t *confinement = json_object_get(answer, "confinement");
    if (compiles) {
        table_add_pair(table, "trial", json_is_true(compiles) ? "compiled" : "not compiled");
        table_add_pair(table, "workers", confinement ? describe_confinement(confinement) : NULL);
    }
    table_add_remote(table, answer);
    table_add_pair(table, "notice", json_get_string(answer, "notice"));
    table_finish(table);
}

static int report_problems(const json_t *problems)
{
    int code = 0;
    for (size_t i = 0; i < json_array_size(problems); i++) {
        struct kiln_error problem;
        error_from_json(&problem, json_array_get(problems, i));
        int problem_code = command_report("problem", &problem);
        code = MAX(code, problem_code);
    }
    return code;
}

static int run(int argc, char **argv)
{
    command_refuse_operands(command_parse(argc, argv, NULL));
    json_auto_t *answer = command_send(json_pack("{s:s}", "command", "doctor"));
    if (json_object_get(answer, "processors"))
        try_compiling(answer);
    json_object_set_new(answer, "triton", list_tritons());
    command_print(answer, print_answer);
    return report_problems(json_object_get(answer, "problems"));
}

const struct command command_doctor = {
    .name = "doctor",
    .summary = "Check the toolchain, the daemon and the cache",
    .help = "Usage: kiln doctor [--json]\n"
            "\n"
            "Shows the daemon, the cache and the toolchain that these settings lead to, and\n"
            "compiles a small kernel. Exits with 0 if it finds no problem. One compiler is\n"
            "enough: ROCm's or CUDA's. It also lists the Triton of the python3 on PATH, and any\n"
            "other that 'kiln exec' has had to leave alone.\n"
            "\n"
            "Example:\n"
            "  kiln doctor\n",
    .run = run,
};
