#include "client/hiprtc/spec.h"

#include "client/base/base.h"
#include "client/hiprtc/environment.h"
#include "client/launch/driver/device.h"

/* hipRTC has no limit, so this is the longest that a spec may ask for. */
enum { TIMEOUT_MS = 24 * 60 * 60 * 1000 };

static const char *target_in(const char *option)
{
    const char *target = text_after(option, "--offload-arch=");
    return target ? target : text_after(option, "--gpu-architecture=");
}

static bool set_current_target(json_t *spec, struct pass *pass)
{
    struct kiln_error error;
    struct device device = {0};
    intptr_t current = 0;
    if (!driver_load(&driver_hip, &error))
        return pass_set(pass, "no_device", "no option names a target, and %s", error.message);
    int code = driver_hip.get_current(&current);
    device.site.device.id = (int32_t)current;
    if (code != DRIVER_SUCCESS || driver_hip.inspect(&device) != DRIVER_SUCCESS)
        return pass_set(pass, "no_device", "no option names a target, and there is no GPU");
    return json_object_set_new(spec, "arch", json_string_nocheck(device.target)) == 0 ||
           pass_out_of_memory(pass);
}

/* The first target moves from the options to "arch". Another one stays, and is refused. */
static bool move_target(json_t *spec, struct pass *pass)
{
    json_t *options = json_object_get(spec, "options");
    for (size_t i = 0; i < json_array_size(options); i++) {
        const char *target = target_in(json_string_value(json_array_get(options, i)));
        const char *first = json_string_value(json_object_get(spec, "arch"));
        if (!target || (first && !text_equals(first, target)))
            continue;
        if (json_object_set_new(spec, "arch", json_string_nocheck(target)) != 0)
            return pass_out_of_memory(pass);
        json_array_remove(options, i--);
    }
    return json_object_get(spec, "arch") || set_current_target(spec, pass);
}

static json_t *pair_headers(const struct program *program)
{
    json_auto_t *headers = json_array();
    for (size_t i = 0; i < json_array_size(program->headers); i++) {
        json_t *pair = json_pack("[O, O]", json_array_get(program->header_names, i),
                                 json_array_get(program->headers, i));
        if (json_array_append_new(headers, pair) != 0)
            return NULL;
    }
    return json_incref(headers);
}

json_t *spec_of_program(const struct program *program, const json_t *options, struct pass *pass)
{
    json_auto_t *all_options = environment_apply(options, pass);
    if (!all_options)
        return NULL;
    json_auto_t *spec = json_pack("{s:b, s:O, s:O*, s:o, s:O, s:O, s:i}", "verbatim", true,
                                  "source", program->source, "name",
                                  json_string_length(program->name) > 0 ? program->name : NULL,
                                  "headers", pair_headers(program), "options", all_options, "names",
                                  program->expressions, "timeout_ms", TIMEOUT_MS);
    return (spec ? move_target(spec, pass) : pass_out_of_memory(pass)) ? json_incref(spec) : NULL;
}
