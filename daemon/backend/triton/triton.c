#include "daemon/backend/triton/triton.h"

#include <openssl/crypto.h>

#define PART_METADATA "metadata"

/* ---- The spec ---- */

static bool read_text(const json_t *object, const char *name, const char **text,
                      struct kiln_error *error)
{
    return fields_string(object, name, text, error) &&
           (*text || error_set(error, KILN_BAD_SPEC, "'%s' is missing", name));
}

static bool add_rung(const json_t *fields, const struct target *target, struct ladder *ladder,
                     struct kiln_error *error)
{
    static const char *const known[] = {"name", "inputs", "params", "outcome", NULL};
    const char *name = NULL;
    const char *version = NULL;
    json_t *inputs = NULL;
    json_t *params = NULL;
    if (!fields_check(fields, known, error) || !read_text(fields, "name", &name, error) ||
        !fields_object(fields, "inputs", &inputs, error) ||
        !read_text(inputs, "version", &version, error) ||
        !fields_object(fields, "params", &params, error))
        return false;
    struct unit *unit = unit_new(target, name, "triton");
    unit->form_inputs = json_deep_copy(inputs);
    unit->params = json_deep_copy(params);
    ladder_add(ladder, unit);
    return true;
}

static bool build_ladder(const json_t *spec, const struct target *target,
                         const struct spec_scope *scope, struct ladder *ladder,
                         struct kiln_error *error)
{
    static const char *const known[] = {"triton", "arch", "timeout_ms", "cached_only", NULL};
    const json_t *fields = json_object_get(spec, "triton");
    if (target->arch->vendor == VENDOR_CPU)
        return error_set(error, KILN_BAD_SPEC, "Triton's kernels are shared only for GPUs");
    if (json_object_get(fields, "outcome") && !spec_scope_allows_paths(scope, error))
        return false;
    return (fields_check(spec, known, error) && add_rung(fields, target, ladder, error)) ||
           error_prefix(error, "triton");
}

const struct spec_form spec_form_triton = {"triton", build_ladder, .is_build_step = true};

/* The inputs identify the build of Triton, so its toolchain is only a name for listings. */
static struct toolchain *find_toolchain(const struct unit *unit, struct cache *cache,
                                        struct kiln_error *error)
{
    (void)error;
    const char *version = json_get_string(unit->form_inputs, "version");
    struct layout layout = {"triton", must_format("Triton %.32s", version), .root = must_copy("")};
    return toolchain_intern(&layout, cache);
}

/* ---- The outcome ---- */

static bool read_code(const json_t *outcome, struct blob *code, struct kiln_error *error)
{
    const char *hex = NULL;
    if (!read_text(outcome, "code", &hex, error))
        return false;
    size_t room = strlen(hex) / 2 + 1;
    code->data = must_alloc(room);
    return (*hex && OPENSSL_hexstr2buf_ex((uint8_t *)code->data, room, &code->size, hex, '\0')) ||
           error_set(error, KILN_BAD_SPEC, "'code' must be a code object in hex");
}

static bool read_reason(const json_t *json, struct reason *reason, struct kiln_error *error)
{
    if (!codec_read(&reason_codec, json, reason, error))
        return false;
    bool is_of_assembly = reason->class == KILN_PTX_ON_AMD ||
                          reason->class == KILN_UNSUPPORTED_ASM ||
                          reason->class == KILN_COMPILER_CRASH;
    return (is_of_assembly && reason->message) ||
           error_set(error, KILN_BAD_SPEC,
                     "'reason' needs a message, and the class ptx_on_amd, unsupported_asm or "
                     "compiler_crash");
}

static bool read_outcome(const json_t *outcome, struct worker_result *result,
                         struct kiln_error *error)
{
    static const char *const known[] = {"code",   "reason",     PART_METADATA,
                                        "source", "compile_ms", NULL};
    const json_t *reason = json_object_get(outcome, "reason");
    const char *metadata = NULL;
    const char *source = NULL;
    if (!fields_check(outcome, known, error) ||
        !read_text(outcome, PART_METADATA, &metadata, error) ||
        !fields_string(outcome, "source", &source, error) ||
        !fields_integer(outcome, "compile_ms", 0, INT32_MAX, &result->elapsed_ms, error))
        return false;
    result->answer.fields = json_pack("{s:s, s:s*}", PART_METADATA, metadata, "source", source);
    return reason ? read_reason(reason, &result->answer.report.reason, error)
                  : read_code(outcome, &result->output, error);
}

static bool read_client_result(const json_t *spec, struct worker_result *result,
                               struct kiln_error *error)
{
    const json_t *outcome = json_object_get(json_object_get(spec, "triton"), "outcome");
    return !outcome || read_outcome(outcome, result, error) ||
           error_prefix(error, "triton: outcome");
}

static bool resume(struct compilation *compilation, struct worker_result *last,
                   struct worker_request *next)
{
    (void)next;
    const json_t *fields = last->answer.fields;
    map_set(&compilation->text_parts, PART_METADATA, json_get_string(fields, PART_METADATA));
    compilation->source = must_copy(json_get_string(fields, "source"));
    codec_copy(&reason_codec, &last->answer.report.reason, &compilation->report.reason);
    compilation->report.log = must_copy("");
    compilation->elapsed_ms = last->elapsed_ms;
    compilation->code = last->output;
    last->output = (struct blob){0};
    return false;
}

const struct backend backend_triton = {
    .form = &spec_form_triton,
    .find_toolchain = find_toolchain,
    .recipe = "triton 1",
    .shims = SHIMS_NONE,
    .resume = resume,
    .read_client_result = read_client_result,
};
