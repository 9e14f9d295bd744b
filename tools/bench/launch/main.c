/*
 * Measures what a launch costs the host, by timing kiln_launch() against the driver's own calls
 * with arguments that are already packed. Each family is called on its manifest's last sample.
 *
 *     kiln-launch DEVICE [SPEC...]
 */
#include "client/base/base.h"
#include "client/base/clock.h"
#include "client/launch/run/host_call.h"
#include "tools/bench/measure.h"
#include "tools/kiln/cli/table.h"

/* A batch is short enough that the driver's queue never fills, which would make a launch wait. */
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

struct benchmark {
    struct kiln_kernel *kernel;
    struct host_call sample;
    struct host_call host_call;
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

static int64_t end_batch(const struct benchmark *benchmark, int64_t start_ns)
{
    int64_t elapsed_ns = clock_monotonic_ns() - start_ns;
    require(kiln_kernel_synchronize(benchmark->kernel, NULL, &error));
    return elapsed_ns / BATCH;
}

static int64_t time_kiln(void *context)
{
    const struct benchmark *benchmark = context;
    const struct host_call *host_call = &benchmark->host_call;
    int64_t start_ns = clock_monotonic_ns();
    for (int i = 0; i < BATCH; i++)
        require(kiln_launch(benchmark->kernel, host_call->args, host_call->count, NULL, &error));
    return end_batch(benchmark, start_ns);
}

static void launch_bare(const struct module *module, struct dispatch *dispatch)
{
    const struct driver *driver = module->device->driver;
    struct function *function = &module->functions[dispatch->step - module->plan->steps];
    const uint32_t *grid = dispatch->geometry.grid;
    const uint32_t *block = dispatch->geometry.block;
    void *extra[] = {DRIVER_ARGS_POINTER, dispatch->args, DRIVER_ARGS_SIZE, &function->args_bytes,
                     driver->end_of_extra};
    int code = driver->launch(function->handle, grid[0], grid[1], grid[2], block[0], block[1],
                              block[2], dispatch->geometry.lds_bytes, NULL, NULL, extra);
    require(code == DRIVER_SUCCESS || device_check(module->device, code, "launching", &error));
}

static int64_t time_bare(void *context)
{
    struct benchmark *benchmark = context;
    int64_t start_ns = clock_monotonic_ns();
    for (int i = 0; i < BATCH; i++)
        for (size_t step = 0; step < benchmark->dispatches.count; step++)
            launch_bare(benchmark->host_call.module, &benchmark->dispatches.items[step]);
    return end_batch(benchmark, start_ns);
}

static void prepare(struct benchmark *benchmark)
{
    struct host_call *host_call = &benchmark->host_call;
    const struct module *module = host_call->module;
    const struct plan *plan = module->plan;
    require(module_check_has_plan(module, &error));
    require(plan->sample_count > 0 || error_set(&error, KILN_BAD_SPEC, "it has no samples"));
    require(host_call_add_sample(&benchmark->sample, plan->sample_count - 1));
    require(host_call_begin(host_call, benchmark->sample.args, benchmark->sample.count));
    require(host_call_add_outputs(host_call, 0));
    struct call call;
    require(
        call_begin(&call, plan, module->device->dlpack, host_call->args, host_call->count, &error));
    require(call_prepare(&call, &benchmark->dispatches));
}

static void add_row(struct table *table, struct benchmark *benchmark)
{
    const struct module *module = kernel_module(benchmark->kernel);
    intptr_t previous = 0;
    require(device_enter(module->device, &previous, &error));
    benchmark->sample = benchmark->host_call =
        (struct host_call){.module = module, .error = &error};
    prepare(benchmark);
    struct comparison times = measure((struct contender){time_kiln, benchmark, 1},
                                      (struct contender){time_bare, benchmark, 1}, ROUNDS);
    host_call_clear(&benchmark->host_call);
    host_call_clear(&benchmark->sample);
    device_leave(module->device, previous);
    table_add(table, "%s", json_get_string(module->plan->json, "template"));
    table_add(table, "%s", module->plan->variant);
    table_add(table, "%zu", benchmark->dispatches.count);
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
        AUTO_FREE struct benchmark *benchmark = must_alloc(sizeof *benchmark);
        benchmark->kernel = kiln_kernel_open(client, argv[1], *spec, 0, &error);
        require(benchmark->kernel);
        add_row(table, benchmark);
        kiln_kernel_close(benchmark->kernel);
    }
    table_finish(table);
    kiln_client_close(client);
    return 0;
}
