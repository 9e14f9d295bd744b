/* `kiln verify` compares every variant that a device can run with its family's reference. */
#include "templates/family/family.h"
#include "templates/family/template.h"
#include "tools/kiln/cli/command.h"
#include "tools/kiln/cli/targets.h"
#include "tools/kiln/run/run_options.h"

struct verification {
    struct run_options *options; /* Their family and parameters change as each is tried in turn. */
    struct target target;
    struct arch facts;
    json_t *rows; /* This is what --json prints: one row for each variant that was tried. */
    size_t passed_count;
};

static struct kiln_error error;

static bool serves(const struct kiln_kernel *kernel, const char *variant)
{
    return text_equals(kiln_result_field(kiln_kernel_result(kernel), "variant"), variant);
}

/* A variant has passed if it still serves after kiln_kernel_verify(). */
static void verify_variant(struct verification *verification, const struct unit *unit)
{
    const struct run_options *options = verification->options;
    struct kiln_kernel *kernel = run_options_open(options, unit->params, unit->variant);
    if (serves(kernel, unit->variant)) {
        struct arguments args = arguments_read(options, kernel);
        command_require(kiln_kernel_verify(kernel, args.items, args.count, NULL, &error), &error);
        arguments_clear(&args);
    }

    bool passed = serves(kernel, unit->variant);
    struct kiln_error reason = {KILN_NO_KERNEL, 0, "KILN_FORCE_REFERENCE keeps it from running"};
    kiln_result_reason(kiln_kernel_result(kernel), &reason);
    json_t *row =
        json_pack("{s:s, s:O, s:s, s:s, s:b, s:o*}", "template", options->family, "params",
                  unit->params, "arch", unit->target.id, "variant", unit->variant, "passed", passed,
                  "reason", passed ? NULL : error_to_json(&reason));
    json_array_append_new(verification->rows, row);
    verification->passed_count += passed;
    kiln_kernel_close(kernel);
}

static void verify_ladder(struct verification *verification)
{
    const struct run_options *options = verification->options;
    json_auto_t *params = run_options_params(options);
    struct template_request request = {.search_path = &command_hello()->template_path,
                                       .family = options->family,
                                       .params = params,
                                       .target = &verification->target,
                                       .facts = &verification->facts,
                                       .variant = options->variant,
                                       .exact = options->exact};
    struct ladder ladder = {0};
    command_require(template_build_ladder(&request, &ladder, &error), &error);
    command_require(ladder.passed_over.kind == KILN_CLASS_NONE, &ladder.passed_over);
    for (size_t i = 0; i < (options->variant ? 1 : ladder.count); i++)
        if (!text_equals(ladder.rungs[i].unit->variant, FAMILY_REFERENCE))
            verify_variant(verification, ladder.rungs[i].unit);
    ladder_clear(&ladder);
}

/* A required parameter that was left out takes its example, or else each of its values in turn.
 * With --in, the inputs fit only one choice of parameters, so the user must give them. */
static void verify_each_value(struct verification *verification, const struct family *family)
{
    struct string_map *given = &verification->options->params;
    bool has_inputs = map_count(&verification->options->inputs) > 0;
    for (size_t i = 0; i < family->param_count && !has_inputs; i++) {
        const struct param *param = &family->params[i];
        const struct strings *values = param->example.count ? &param->example : &param->values;
        if (map_find(given, param->name) || param->default_value || values->count == 0)
            continue;
        STRINGS_FOR_EACH (value, values) {
            map_set(given, param->name, value);
            verify_each_value(verification, family);
        }
        map_remove(given, param->name);
        return;
    }
    verify_ladder(verification);
}

static void verify_family(struct verification *verification, const char *name)
{
    AUTO_FAMILY *family = family_open(&command_hello()->template_path, name, &error);
    command_require(family, &error);
    verification->options->family = name;
    verify_each_value(verification, family);
}

static void add_row(struct table *table, const json_t *row)
{
    const json_t *reason = json_object_get(row, "reason");
    AUTO_FREE char *params = json_dumps(json_object_get(row, "params"), JSON_COMPACT);
    table_add(table, "%s", json_get_string(row, "template"));
    table_add(table, "%s", params);
    table_add(table, "%s", json_get_string(row, "variant"));
    table_add(table, "%s%s%s", reason ? json_get_string(reason, "class") : "ok", reason ? ": " : "",
              reason ? json_get_string(reason, "message") : "");
}

static int report(const struct verification *verification)
{
    static const char *const headings[] = {"TEMPLATE", "PARAMETERS", "VARIANT", "RESULT", NULL};
    const char *target = verification->target.id;
    size_t count = json_array_size(verification->rows);
    size_t passed = verification->passed_count;
    if (command_wants_json()) {
        command_print_json(verification->rows);
    } else if (count == 0) {
        printf("Only the reference serves %s here, so there is nothing to compare.\n", target);
    } else {
        struct table *table = table_new(headings);
        for (size_t i = 0; i < count; i++)
            add_row(table, json_array_get(verification->rows, i));
        table_finish(table);
        printf("%zu of %zu agree with the reference on %s.\n", passed, count, target);
    }
    return passed == count ? 0 : failure_class(KILN_MISMATCH)->exit_code;
}

static int run(int argc, char **argv)
{
    struct run_options *options = run_options_parse(argc, argv);
    bool has_inputs = map_count(&options->inputs) > 0;
    if (map_count(&options->outputs) > 0)
        command_refuse("--out is for `kiln run --verify`");
    if (!options->family && (has_inputs || options->variant))
        command_refuse("--in and --variant need a template's name");
    if (map_count(&options->scalars) > 0 && !has_inputs)
        command_refuse("a scalar needs --in: the samples bring their own");

    json_auto_t *rows = json_array();
    struct verification verification = {options, .rows = rows};
    char id[TARGET_ID_SIZE];
    command_require(kiln_device_target(options->device, id, sizeof id, &error), &error);
    command_require(target_parse(id, &verification.target, &error), &error);
    command_require(targets_find_facts(&verification.target, &verification.facts, &error), &error);
    if (options->family) {
        verify_family(&verification, options->family);
    } else {
        AUTO_STRINGS names = family_list_names(&command_hello()->template_path);
        STRINGS_FOR_EACH (name, &names)
            verify_family(&verification, name);
    }
    return report(&verification);
}

const struct command command_verify = {
    .name = "verify",
    .summary = "Compare variants with the reference on a device",
    .help = "Usage: kiln verify [TEMPLATE [name=value...]] --device DEVICE [--in NAME=FILE...]\n"
            "                   [--variant NAME] [--exact] [--json]\n"
            "\n"
            "Runs each variant that suits the device beside the reference, on the manifest's\n"
            "samples or on your own inputs. An exact variant must give the same bits, any other\n"
            "must be within the manifest's tolerance. One that fails is remembered as `mismatch`\n"
            "until `kiln unblock`, the next rung serves instead, and the exit code is 1.\n"
            "\n"
            "With no template it checks every family. A required parameter that is left out takes\n"
            "each of its values.\n"
            "\n"
            "Example:\n"
            "  kiln verify group_norm dtype=bf16 --device hip:0\n",
    .run = run,
};
