/*
 * What a launch costs the host: kiln_launch() beside the driver's own calls, made with arguments
 * that are already packed. Each family is called on its manifest's last sample.
 *
 *     kiln-launch DEVICE [SPEC...]
 */
#include "client/base/base.h"
#include "client/base/clock.h"
#include "client/launch/plan/sample.h"
#include "client/launch/run/kernel.h"
#include "client/launch/run/stage.h"
#include "tools/bench/bench.h"
#include "tools/bench/measure.h"
#include "tools/kiln/cli/table.h"

/* A batch is short enough that the driver's queue never fills, and makes a launch wait. */
enum { BATCH = 50, ROUNDS = 200 };

#define SPEC(family, params) "{\"template\": \"" family "\", \"params\": {" params "}}"
#define BF16 "\"dtype\": \"bf16\""

static const char *const usual_specs[] = {
    SPEC("scaled_residual_add", BF16),
    SPEC("layer_norm_modulate", BF16 ", \"hidden\": 3072"),
    SPEC("qk_layer_norm", BF16 ", \"head_dim\": 128"),
    SPEC("rms_norm_scale_shift", BF16 ", \"hidden\": 4096, \"gated\": true"),
    SPEC("group_norm", BF16),
    SPEC("kpool_topk", "\"group_topk\": 512"),
    SPEC("attention", BF16 ", \"head_dim\": 128"),
    NULL,
};

struct subject {
    struct kiln_kernel *kernel;
    struct sample sample;
    struct stage stage;
    struct dispatches dispatches;
};

static struct kiln_error error;

static void require(bool ok)
{
    if (ok)
        return;
    fprintf(stderr, "kiln-launch: %s\n", error.message);
    exit(1);
}

int bench_size(int full, int quick)
{
    (void)quick;
    return full;
}

static int64_t end_batch(const struct subject *subject, int64_t start_ns)
{
    int64_t elapsed_ns = clock_monotonic_ns() - start_ns;
    require(kiln_kernel_synchronize(subject->kernel, NULL, &error));
    return elapsed_ns / BATCH;
}

static int64_t time_kiln(void *context)
{
    const struct subject *subject = context;
    const struct stage *stage = &subject->stage;
    int64_t start_ns = clock_monotonic_ns();
    for (int i = 0; i < BATCH; i++)
        require(kiln_launch(subject->kernel, stage->args, stage->count, NULL, &error));
    return end_batch(subject, start_ns);
}

static void launch_bare(const struct module *module, struct dispatch *dispatch)
{
    const struct driver *driver = module->device->driver;
    struct function *function = &module->functions[dispatch->step - module->plan->steps];
    const uint32_t *grid = dispatch->geometry.grid;
    const uint32_t *block = dispatch->geometry.block;
    void *extra[] = {DRIVER_ARGS_POINTER, dispatch->args, DRIVER_ARGS_SIZE, &function->args_bytes,
                     driver->end_of_extra};
    int code = driver->api->launch(function->handle, grid[0], grid[1], grid[2], block[0], block[1],
                                   block[2], dispatch->geometry.lds_bytes, NULL, NULL, extra);
    require(code == DRIVER_SUCCESS || device_check(module->device, code, "launching", &error));
}

static int64_t time_bare(void *context)
{
    struct subject *subject = context;
    int64_t start_ns = clock_monotonic_ns();
    for (int i = 0; i < BATCH; i++)
        for (size_t step = 0; step < subject->dispatches.count; step++)
            launch_bare(subject->stage.module, &subject->dispatches.items[step]);
    return end_batch(subject, start_ns);
}

static void prepare(struct subject *subject)
{
    struct stage *stage = &subject->stage;
    const struct module *module = stage->module = kernel_module(subject->kernel);
    const struct plan *plan = module->plan;
    require(module_check_has_plan(module, &error));
    require(plan->sample_count > 0 || error_set(&error, KILN_BAD_SPEC, "it has no samples"));
    require(sample_make(&subject->sample, plan, plan->samples[plan->sample_count - 1], &error));
    require(stage_arguments(stage, subject->sample.args, subject->sample.count, &error));
    for (size_t i = 0; i < stage->layout_count; i++)
        require(stage_add_filled(stage, &stage->layouts[i], 0, &error));
    struct call call;
    require(call_begin(&call, plan, module->device->site, stage->args, stage->count, &error));
    require(call_prepare(&call, &subject->dispatches, &error));
}

static void add_row(struct table *table, struct subject *subject)
{
    const struct module *module = subject->stage.module;
    intptr_t previous = 0;
    require(device_enter(module->device, &previous, &error));
    struct comparison times = measure((struct contender){time_kiln, subject, 1},
                                      (struct contender){time_bare, subject, 1}, ROUNDS);
    device_leave(module->device, previous);
    table_add(table, "%s", json_get_string(module->plan->json, "template"));
    table_add(table, "%s", module->plan->variant);
    table_add(table, "%zu", subject->dispatches.count);
    table_add(table, "%.2f", times.baseline.median_ns / 1e3);
    table_add(table, "%.2f", times.kiln.median_ns / 1e3);
    table_add(table, "%.2f", (times.kiln.median_ns - times.baseline.median_ns) / 1e3);
}

int main(int argc, char **argv)
{
    static const char *const headings[] = {"TEMPLATE", "VARIANT",   ">LAUNCHES", ">DRIVER US",
                                           ">KILN US", ">ADDED US", NULL};
    if (argc < 2 || argv[1][0] == '-') {
        fputs("Usage: kiln-launch DEVICE [SPEC...]\n", stderr);
        return 2;
    }
    struct kiln_client *client = kiln_client_open(NULL, &error);
    require(client);
    struct table *table = table_new(headings);
    for (const char *const *spec = argc > 2 ? (void *)(argv + 2) : usual_specs; *spec; spec++) {
        AUTO_FREE struct subject *subject = must_alloc(sizeof *subject);
        subject->kernel = kiln_kernel_open(client, argv[1], *spec, 0, &error);
        require(subject->kernel);
        prepare(subject);
        add_row(table, subject);
        stage_clear(&subject->stage);
        sample_clear(&subject->sample);
        kiln_kernel_close(subject->kernel);
    }
    table_finish(table);
    kiln_client_close(client);
    return 0;
}
