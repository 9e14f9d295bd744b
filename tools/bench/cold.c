/* Kernels that neither side has seen, with both sides warm and precompiled headers made. */
#include "arch/embedded.h"
#include "client/base/base.h"
#include "templates/family/template.h"
#include "tools/bench/bench.h"
#include "tools/bench/cases.h"
#include "tools/bench/plain.h"
#include "tools/bench/report.h"
#include "tools/bench/rig.h"

#include <math.h>

enum { ROUNDS = 31 };

static const struct cold_case {
    const char *name;   /* A file of the cases, or a family. */
    const char *params; /* NULL for a file. */
    bool has_host_code;
} cases[] = {
    {.name = "saxpy.hip"},
    {.name = "row_norm.hip"},
    {.name = "with_host_code.hip", .has_host_code = true},
    {.name = "group_norm", .params = "{\"dtype\": \"f16\"}"},
    {.name = "layer_norm_modulate", .params = "{\"dtype\": \"bf16\", \"hidden\": 3072}"},
    {.name = "qk_layer_norm", .params = "{\"dtype\": \"bf16\", \"head_dim\": 128}"},
    {.name = "rms_norm_scale_shift", .params = "{\"dtype\": \"bf16\", \"hidden\": 4096}"},
};

/* One case as plain hipRTC is given it. */
struct baseline {
    const struct process *plain;
    char *source;
    json_t *options;
};

static void add_scratch_option(json_t *options, const char *flag, const char *name)
{
    AUTO_FREE char *path = rig_scratch_path(name);
    json_array_append_new(options, json_sprintf("%s%s", flag, path));
}

static void write_header(const char *folder, const char *name, const char *text)
{
    AUTO_FREE char *path = must_format("%s/%s", folder, name);
    free(rig_write(path, text));
}

/* hipRTC takes host code only with its built-in header hidden, and hipcc's in its place. */
static void allow_host_code(json_t *options)
{
    write_header("blank", "hiprtc_runtime.h", "\n");
    add_scratch_option(options, "-iquote", "blank");
    json_auto_t *more =
        json_pack("[sss]", "-U__HIPCC_RTC__", "-include", "__clang_hip_runtime_wrapper.h");
    json_array_extend(options, more);
}

/* Writes out a variant's files and the shims, and returns the source that includes them. */
static char *write_unit(const struct unit *unit, json_t *options)
{
    for (size_t i = 0; i < embedded_shims.count; i++)
        write_header("shims", embedded_shims.files[i].path, embedded_shims.files[i].data);
    for (size_t i = 0; i < unit->file_count; i++)
        write_header("unit", unit->files[i].name, unit->files[i].data);
    add_scratch_option(options, "-I", "unit");
    add_scratch_option(options, "-isystem", "shims");

    struct buffer source = {0};
    MAP_FOR_EACH (macro, &unit->defines)
        buffer_printf(&source, "#define %s %s\n", macro->key, macro->value);
    buffer_printf(&source, "#include \"%s\"\n", unit->name);
    return buffer_finish(&source);
}

static char *template_source(const struct cold_case *cold, json_t *options)
{
    json_auto_t *params = json_loads(cold->params, 0, NULL);
    struct target target;
    struct template_request request = {.search_path = &(struct strings){0},
                                       .family = cold->name,
                                       .params = params,
                                       .target = &target};
    struct ladder ladder = {0};
    struct kiln_error error;
    if (!target_parse(BENCH_ARCH, &target, &error) ||
        !template_build_ladder(&request, &ladder, &error))
        bench_fail("%s", error.message);
    char *source = write_unit(ladder.rungs[0].unit, options);
    ladder_clear(&ladder);
    return source;
}

static int64_t time_plain(void *context)
{
    const struct baseline *baseline = context;
    return plain_time_compile(baseline->plain, baseline->source, baseline->options);
}

static int64_t time_file(void *context)
{
    const struct cold_case *cold = context;
    AUTO_FREE char *spec = case_new_file_spec(cold->name);
    int64_t elapsed_ns = rig_time_compile(spec, "miss");
    rig_settle();
    return elapsed_ns;
}

static int64_t time_template(void *context)
{
    const struct cold_case *cold = context;
    AUTO_FREE char *spec = case_template_spec(cold->name, cold->params);
    int64_t elapsed_ns = 0;
    struct kiln_result *result = rig_compile(spec, "miss", &elapsed_ns);
    rig_settle();
    json_decref(rig_command("rm", kiln_result_field(result, "key"), NULL));
    kiln_result_free(result);
    return elapsed_ns;
}

static double compare(const struct cold_case *cold, const struct process *plain)
{
    json_auto_t *options = plain_options();
    AUTO_FREE char *source =
        cold->params ? template_source(cold, options) : case_new_source(cold->name);
    if (cold->has_host_code)
        allow_host_code(options);

    struct baseline baseline = {plain, source, options};
    struct contender theirs = {time_plain, &baseline, 1};
    struct contender ours = {cold->params ? time_template : time_file, (void *)cold, 1};
    measure(ours, theirs, 2); /* Warms both, and has the header precompiled. */
    AUTO_FREE char *name = must_format("compile, %s", cold->name);
    return report_row(name, "plain hipRTC", measure(ours, theirs, ROUNDS), STATISTIC_MEDIAN);
}

void bench_cold(void)
{
    struct process plain = plain_start(NULL);
    double log_sum = 0;
    size_t count = COUNT_OF(cases);
    for (size_t i = 0; i < count; i++)
        log_sum += log(compare(&cases[i], &plain));
    report_speedup("compile, geometric mean", "plain hipRTC", exp(log_sum / (double)count));
    process_finish(&plain);
}
