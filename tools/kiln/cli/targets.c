#include "tools/kiln/cli/targets.h"

#include "client/connection/client.h"
#include "templates/spec/probe.h"
#include "tools/kiln/cli/command.h"

bool targets_find_facts(const struct target *target, struct arch *facts, struct kiln_error *error)
{
    *facts = *target->arch;
    if (!target->arch->is_unlisted)
        return true;
    AUTO_FREE char *spec = must_format("{\"probe\": true, \"arch\": \"%s\"}", target->id);
    struct kiln_result *result = kiln_compile(command_client(), spec, error);
    struct kernel_list kernels = {0};
    bool is_answered =
        result && !kiln_result_reason(result, error) &&
        codec_read(&kernel_list_codec, json_object_get(result_fields(result), "kernels"), &kernels,
                   error);
    struct probe probe = probe_read(target->arch, &kernels);
    codec_clear(&kernel_list_codec, &kernels);
    kiln_result_free(result);
    *facts = probe.facts;
    if (is_answered && probe.failure.kind != KILN_CLASS_NONE)
        return error_set(error, probe.failure.kind, "%s", probe.failure.message);
    return is_answered && target_check_features(target, facts, error);
}
