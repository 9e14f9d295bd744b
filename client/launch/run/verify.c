#include "client/launch/run/verify.h"

#include "client/base/base.h"
#include "client/launch/plan/sample.h"
#include "client/launch/plan/tensor.h"
#include "client/launch/run/stage.h"

#include <math.h>

/* The two sides' outputs start far apart, so an element that is never written cannot pass. */
enum {
    VARIANT_BYTE = 0x7b,
    REFERENCE_BYTE = 0xfb,
};

struct tolerance {
    bool bit_for_bit;
    double absolute;
    double relative;
};

static bool read_tolerance(const struct call *call, struct tolerance *tolerance,
                           struct kiln_error *error)
{
    const struct plan *plan = call->plan;
    union value absolute = {.real = 0};
    union value relative = {.real = 0};
    int64_t exact = 0;
    bool ok = expr_eval_or(plan->exact, call->values, false, &exact, error) &&
              (!plan->absolute_tolerance ||
               expr_eval(plan->absolute_tolerance, call->values, &absolute, error)) &&
              (!plan->relative_tolerance ||
               expr_eval(plan->relative_tolerance, call->values, &relative, error));
    *tolerance = (struct tolerance){exact, absolute.real, relative.real};
    return ok;
}

static bool agree(const struct dtype *dtype, const char *got, const char *want,
                  const struct tolerance *tolerance)
{
    if (memcmp(got, want, (size_t)dtype->size_bytes) == 0)
        return true;
    double a = dtype->load(got);
    double b = dtype->load(want);
    /* Which NaN an operation gives is the hardware's whim, even in an exact variant. */
    if (isnan(a) && isnan(b))
        return true;
    return !tolerance->bit_for_bit && dtype_is_float(dtype) && isfinite(b) &&
           fabs(a - b) <= tolerance->absolute + tolerance->relative * fabs(b);
}

static int compare_elements(const void *a, const void *b, void *context)
{
    const struct dtype *dtype = context;
    double x = dtype->load(a);
    double y = dtype->load(b);
    return isnan(x) || isnan(y) ? !!isnan(x) - !!isnan(y) : (x > y) - (x < y);
}

static void sort_rows(const struct kiln_layout *layout, const struct dtype *dtype, char *data)
{
    size_t size = (size_t)dtype->size_bytes;
    size_t row = layout->ndim ? (size_t)layout->shape[layout->ndim - 1] : 1;
    for (size_t at = 0; at < layout->size_bytes; at += row * size)
        qsort_r(data + at, row, size, compare_elements, (void *)dtype);
}

static bool compare_data(const struct kiln_layout *layout, const char *got, const char *want,
                         const struct tolerance *tolerance, struct kiln_error *error)
{
    const struct dtype *dtype = dtype_by_dlpack(layout->dtype);
    size_t size = (size_t)dtype->size_bytes;
    size_t wrong = 0;
    size_t first = 0;
    for (size_t at = 0; at < layout->size_bytes; at += size)
        if (!agree(dtype, got + at, want + at, tolerance) && wrong++ == 0)
            first = at;
    return wrong == 0 ||
           error_set(error, KILN_MISMATCH,
                     "'%s' %s differs from the reference%s in %zu of %zu elements; element %zu is "
                     "%.9g, not %.9g",
                     layout->name, tensor_list_text(layout->shape, layout->ndim).text,
                     tolerance->bit_for_bit ? "'s bits" : "", wrong, layout->size_bytes / size,
                     first / size, dtype->load(got + first), dtype->load(want + first));
}

static bool compare_output(const struct stage *variant, const struct stage *reference,
                           const struct kiln_layout *layout, struct kiln_error *error)
{
    const struct plan *plan = variant->module->plan;
    struct tolerance tolerance;
    AUTO_FREE char *got = malloc(layout->size_bytes + 1);
    AUTO_FREE char *want = malloc(layout->size_bytes + 1);
    if (!got || !want)
        return error_no_memory(error);
    if (!read_tolerance(&variant->call, &tolerance, error) ||
        !stage_download(variant, layout->name, got, error) ||
        !stage_download(reference, layout->name, want, error))
        return false;
    if (plan->tensors[plan_find_tensor(plan, layout->name)].unordered && !tolerance.bit_for_bit) {
        sort_rows(layout, dtype_by_dlpack(layout->dtype), got);
        sort_rows(layout, dtype_by_dlpack(layout->dtype), want);
    }
    return compare_data(layout, got, want, &tolerance, error);
}

static bool run(struct stage *stage, const struct kiln_arg *inputs, size_t count,
                unsigned char output_byte, struct kiln_error *error)
{
    if (!stage_arguments(stage, inputs, count, error))
        return false;
    for (size_t i = 0; i < stage->layout_count; i++)
        if (!stage_add_filled(stage, &stage->layouts[i], output_byte, error))
            return false;
    return stage_run(stage, error);
}

/* The reference borrows the inputs that the variant's stage has put on the device. */
static bool run_both(struct stage *variant, struct stage *reference, const struct kiln_arg *inputs,
                     size_t count, struct kiln_error *error)
{
    if (!run(variant, inputs, count, VARIANT_BYTE, error) ||
        !run(reference, variant->args, variant->count - variant->layout_count, REFERENCE_BYTE,
             error))
        return false;
    for (size_t i = 0; i < variant->layout_count; i++)
        if (!compare_output(variant, reference, &variant->layouts[i], error))
            return false;
    return true;
}

static bool is_output(const struct plan *plan, const struct kiln_arg *arg)
{
    int index = arg->name ? plan_find_tensor(plan, arg->name) : -1;
    return index >= 0 && plan->tensors[index].output;
}

/* Adds the size of the outputs to *compared_bytes. */
static bool verify_call(const struct module *variant, const struct module *reference,
                        const struct verify_input *input, size_t *compared_bytes,
                        struct kiln_error *error)
{
    AUTO_FREE struct kiln_arg *inputs = calloc(input->count + 1, sizeof *inputs);
    if (!inputs)
        return error_no_memory(error);
    size_t count = 0;
    for (size_t i = 0; i < input->count; i++)
        if (!is_output(variant->plan, &input->args[i]))
            inputs[count++] = input->args[i];
    struct stage stages[2] = {{.module = variant}, {.module = reference}};
    bool ok = device_synchronize(variant->device, input->stream, error) &&
              run_both(&stages[0], &stages[1], inputs, count, error);
    for (size_t i = 0; ok && i < stages[0].layout_count; i++)
        *compared_bytes += stages[0].layouts[i].size_bytes;
    stage_clear(&stages[1]);
    stage_clear(&stages[0]);
    return ok;
}

static bool verify_samples(const struct module *variant, const struct module *reference,
                           size_t *compared_bytes, struct kiln_error *error)
{
    const struct plan *plan = variant->plan;
    if (plan->sample_count == 0)
        return error_set(error, KILN_BAD_SPEC,
                         "the manifest has no 'samples'; give tensors to verify on");
    for (size_t i = 0; i < plan->sample_count; i++) {
        struct sample sample = {0};
        bool ok =
            sample_make(&sample, plan, plan->samples[i], error) &&
            verify_call(variant, reference, &(struct verify_input){sample.args, sample.count, NULL},
                        compared_bytes, error);
        sample_clear(&sample);
        if (!ok)
            return error_prefix(error, "variant '%s', sample %zu", plan->variant, i);
    }
    return true;
}

bool verify_module(const struct module *variant, const struct module *reference,
                   const struct verify_input *input, struct kiln_error *error)
{
    size_t compared_bytes = 0;
    bool uses_samples = input->count == 0;
    if (uses_samples && !verify_samples(variant, reference, &compared_bytes, error))
        return false;
    if (!uses_samples && !verify_call(variant, reference, input, &compared_bytes, error))
        return error_prefix(error, "variant '%s'", variant->plan->variant);
    return compared_bytes > 0 ||
           error_set(error, KILN_BAD_SPEC,
                     "%s give only empty outputs, so there is nothing to compare; use larger ones",
                     uses_samples ? "the manifest's samples" : "these inputs");
}
