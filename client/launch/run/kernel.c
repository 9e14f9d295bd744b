/* A handle's life: asking the daemon, passing the gate, and moving from one module to the next. */
#include "client/launch/run/kernel.h"

#include "client/base/base.h"
#include "client/connection/client.h"
#include "client/launch/run/verify.h"

/* `changes` overrides fields of the spec, and is taken over. A result with no code is an error. */
static struct kiln_result *ask(const struct kiln_kernel *kernel, json_t *changes,
                               struct kiln_error *error)
{
    json_auto_t *spec = changes;
    AUTO_FREE char *text =
        json_object_update_missing(spec, kernel->spec) == 0 ? json_dumps(spec, JSON_COMPACT) : NULL;
    if (!text) {
        error_no_memory(error);
        return NULL;
    }
    struct wire_frame request = client_spec_frame(text, kernel->folder);
    struct kiln_result *result = client_ask(kernel->client, &request, error);
    if (!result || kiln_result_status(result) != KILN_ERROR)
        return result;
    kiln_result_reason(result, error);
    kiln_result_free(result);
    return NULL;
}

static struct kiln_result *ask_for_best(const struct kiln_kernel *kernel, bool wait,
                                        struct kiln_error *error)
{
    return ask(kernel, wait ? json_object() : json_pack("{s:i}", "wait_ms", 0), error);
}

static struct module *load(const struct kiln_kernel *kernel, struct kiln_result *result,
                           struct kiln_error *error)
{
    return result ? module_load(&kernel->device, result, error) : NULL;
}

static bool same_kernel(struct kiln_result *a, struct kiln_result *b)
{
    return text_equals(kiln_result_field(a, "key"), kiln_result_field(b, "key")) &&
           text_equals(kiln_result_field(a, "variant"), kiln_result_field(b, "variant"));
}

static enum kiln_class reason_of(struct kiln_result *result)
{
    struct kiln_error reason = {0};
    kiln_result_reason(result, &reason);
    return reason.kind;
}

static bool compare_with_reference(const struct kiln_kernel *kernel, const struct module *module,
                                   const struct verify_input *input, struct kiln_error *error)
{
    if (!module_check_has_plan(module, error))
        return false;
    if (text_equals(module->plan->variant, "reference"))
        return true;
    json_t *pinned = json_pack("{s:s}", "variant", "reference");
    struct module *reference = load(kernel, ask(kernel, pinned, error), error);
    if (!reference)
        return error_prefix(error, "verification needs the reference");
    bool ok = verify_module(module, reference, input, error);
    module_free(reference);
    return ok;
}

/* Tells the daemon, and loads what it serves instead. */
static struct module *step_down(const struct kiln_kernel *kernel, const struct module *failed,
                                const char *mismatch, struct kiln_error *error)
{
    json_auto_t *command = json_pack("{s:s, s:s, s:s, s:o}", "command", "block", "key",
                                     kiln_result_field(failed->result, "key"), "class", "mismatch",
                                     "message", text_to_json(mismatch));
    json_auto_t *answer = client_command(kernel->client, command, error);
    struct kiln_result *result = answer ? ask_for_best(kernel, true, error) : NULL;
    if (!result || !same_kernel(result, failed->result))
        return load(kernel, result, error);
    kiln_result_free(result);
    error_set(error, KILN_MISMATCH, "%s", mismatch);
    return NULL;
}

/* The first module from `module` down that passes. Those that fail are freed, unless serving. */
static struct module *pass_gate(const struct kiln_kernel *kernel, struct module *module,
                                const struct verify_input *input, struct kiln_error *error)
{
    struct kiln_error failure;
    while (module && !compare_with_reference(kernel, module, input, &failure)) {
        struct module *next = NULL;
        if (failure.kind == KILN_MISMATCH)
            next = step_down(kernel, module, failure.message, error);
        else if (error)
            *error = failure;
        if (module != kernel_module(kernel))
            module_free(module);
        module = next;
    }
    return module;
}

static bool serve(struct kiln_kernel *kernel, struct module *module)
{
    if (module && module != kernel_module(kernel)) {
        module->replaced = kernel_module(kernel);
        atomic_store_explicit(&kernel->serving, module, memory_order_release);
    }
    return module != NULL;
}

static bool adopt(struct kiln_kernel *kernel, struct kiln_result *result, struct kiln_error *error)
{
    static const struct verify_input samples;
    struct module *module = load(kernel, result, error);
    if (kernel->flags & KILN_OPEN_VERIFY)
        module = pass_gate(kernel, module, &samples, error);
    return serve(kernel, module);
}

/* A spec may name the device's processor, but only the device knows its features. */
static bool aim_spec(json_t *spec, const struct device *device, struct kiln_error *error)
{
    const char *arch = NULL;
    if (!json_is_object(spec))
        return error_set(error, KILN_BAD_SPEC, "a spec must be an object: {...}");
    if (!fields_string(spec, "arch", &arch, error))
        return false;
    size_t length = strcspn(device->target, ":");
    if (arch && (strcspn(arch, ":") != length || strncasecmp(arch, device->target, length) != 0))
        return error_set(error, KILN_BAD_SPEC,
                         "the spec is for %s, but the device is %s; drop 'arch'", arch,
                         device->target);
    json_auto_t *aim =
        json_pack("{s:s, s:o*}", "arch", device->target, "code_object_version",
                  device->code_object_version ? json_integer(device->code_object_version) : NULL);
    return json_object_update(spec, aim) == 0 || error_no_memory(error);
}

static bool start(struct kiln_kernel *kernel, const char *device, const char *spec,
                  struct kiln_error *error)
{
    if (kernel->flags & ~(unsigned)(KILN_OPEN_NO_WAIT | KILN_OPEN_VERIFY))
        return error_set(error, KILN_BAD_SPEC, "unknown flags %#x", kernel->flags);
    kernel->folder = getcwd(NULL, 0);
    kernel->spec = fields_parse(spec ? spec : "", spec ? strlen(spec) : 0, error);
    return kernel->spec && device_open(&kernel->device, device, error) &&
           aim_spec(kernel->spec, &kernel->device, error) &&
           adopt(kernel, ask_for_best(kernel, !(kernel->flags & KILN_OPEN_NO_WAIT), error), error);
}

struct kiln_kernel *kiln_kernel_open(struct kiln_client *client, const char *device,
                                     const char *spec, unsigned flags, struct kiln_error *error)
{
    struct kiln_kernel *kernel = calloc(1, sizeof *kernel);
    if (!kernel) {
        error_no_memory(error);
        return NULL;
    }
    kernel->client = client;
    kernel->flags = flags;
    if (!start(kernel, device, spec, error)) {
        kiln_kernel_close(kernel);
        return NULL;
    }
    /* From here on it is each upgrade that says whether to wait. */
    json_object_del(kernel->spec, "wait_ms");
    return kernel;
}

void kiln_kernel_close(struct kiln_kernel *kernel)
{
    if (!kernel)
        return;
    module_free(kernel_module(kernel));
    json_decref(kernel->spec);
    free(kernel->folder);
    free(kernel);
}

struct kiln_result *kiln_kernel_result(const struct kiln_kernel *kernel)
{
    return kernel_module(kernel)->result;
}

bool kiln_kernel_upgrade(struct kiln_kernel *kernel, bool wait, bool *changed,
                         struct kiln_error *error)
{
    struct kiln_result *before = kiln_kernel_result(kernel);
    struct kiln_result *answer = ask_for_best(kernel, wait, error);
    bool ok = answer != NULL;
    /* The same kernel with a new reason is news too: a pending compile has failed. */
    if (ok && reason_of(answer) != KILN_PENDING &&
        (!same_kernel(answer, before) || reason_of(answer) != reason_of(before)))
        ok = adopt(kernel, answer, error);
    else
        kiln_result_free(answer);
    if (changed)
        *changed = !same_kernel(kiln_kernel_result(kernel), before);
    return ok;
}

bool kiln_kernel_verify(struct kiln_kernel *kernel, const struct kiln_arg *args, size_t count,
                        void *stream, struct kiln_error *error)
{
    struct verify_input input = {args, count, stream};
    return serve(kernel, pass_gate(kernel, kernel_module(kernel), &input, error));
}
