/* kiln verify: every variant that a device can run, against the reference. */
#include "client/base/base.h"
#include "templates/family/template.h"
#include "tools/kiln/cli/command.h"
#include "tools/kiln/cli/table.h"
#include "tools/kiln/run/operands.h"

struct survey {
    const struct operands *operands;
    struct target target;
    const struct strings *search_path;
    json_t *rows;
};

static bool compare(const struct operands *operands, struct kiln_kernel *kernel,
                    struct kiln_error *error)
{
    struct arguments arguments = {0};
    bool ok = arguments_read(&arguments, operands, kernel, error) &&
              kiln_kernel_verify(kernel, arguments.items, arguments.count, NULL, error);
    arguments_clear(&arguments);
    return ok;
}

static bool serves(const struct kiln_kernel *kernel, const char *variant)
{
    return text_equals(kiln_result_field(kiln_kernel_result(kernel), "variant"), variant);
}

static bool verify_variant(const struct survey *survey, const char *family, json_t *params,
                           const char *variant, struct kiln_error *error)
{
    struct kiln_kernel *kernel = operands_open(survey->operands, family, params, variant, error);
    if (!kernel)
        return false;
    json_auto_t *row = json_pack("{s:s, s:O, s:s, s:s}", "template", family, "params", params,
                                 "arch", survey->target.id, "variant", variant);
    bool ok = !serves(kernel, variant) || compare(survey->operands, kernel, error);
    struct kiln_error reason = {KILN_NO_KERNEL, 0, "KILN_FORCE_REFERENCE keeps it from running"};
    kiln_result_reason(kiln_kernel_result(kernel), &reason);
    json_object_set_new(row, "passed", json_boolean(serves(kernel, variant)));
    if (!serves(kernel, variant))
        json_object_set_new(row, "reason", error_to_json(&reason));
    if (ok)
        json_array_append(survey->rows, row);
    kiln_kernel_close(kernel);
    return ok;
}

static bool verify_ladder(const struct survey *survey, const char *family, const json_t *params,
                          struct kiln_error *error)
{
    const struct operands *operands = survey->operands;
    struct template_request request = {
        survey->search_path,     family, params, &survey->target, operands->variant,
        .exact = operands->exact};
    struct ladder ladder = {0};
    bool ok = template_build_ladder(&request, &ladder, error) &&
              (!ladder.passed_over.kind ||
               error_set(error, ladder.passed_over.kind, "%s", ladder.passed_over.message));
    for (size_t i = 0; ok && i < (operands->variant ? 1 : ladder.count); i++) {
        const struct unit *unit = ladder.rungs[i].unit;
        if (unit->params)
            ok = verify_variant(survey, family, unit->params, unit->variant, error);
    }
    ladder_clear(&ladder);
    return ok;
}

/* Gives each required parameter that was left out all its values, or else its example. */
static bool verify_each_value(const struct survey *survey, const char *family, json_t *declared,
                              json_t *params, struct kiln_error *error)
{
    const char *name = NULL;
    json_t *param = NULL;
    json_object_foreach (declared, name, param) {
        json_t *example = json_object_get(param, "example");
        json_auto_t *values =
            example ? json_pack("[O]", example) : json_incref(json_object_get(param, "values"));
        if (json_object_get(params, name) || json_object_get(param, "default") || !values)
            continue;
        bool ok = true;
        for (size_t i = 0; ok && i < json_array_size(values); i++) {
            json_object_set(params, name, json_array_get(values, i));
            ok = verify_each_value(survey, family, declared, params, error);
        }
        json_object_del(params, name);
        return ok;
    }
    return verify_ladder(survey, family, params, error);
}

static bool verify_family(const struct survey *survey, const char *name, struct kiln_error *error)
{
    json_t *params = survey->operands->params;
    if (json_object_size(survey->operands->inputs) > 0)
        return verify_ladder(survey, name, params, error);
    json_auto_t *family = template_describe(survey->search_path, name, error);
    return family &&
           verify_each_value(survey, name, json_object_get(family, "params"), params, error);
}

static bool check_operands(const struct operands *operands, struct kiln_error *error)
{
    bool has_inputs = json_object_size(operands->inputs) > 0;
    if (json_object_size(operands->outputs) > 0)
        return error_set(error, KILN_BAD_SPEC, "--out is for `kiln run --verify`");
    if (!operands->family && (has_inputs || operands->variant))
        return error_set(error, KILN_BAD_SPEC, "--in and --variant need a template's name");
    if (json_object_size(operands->scalars) > 0 && !has_inputs)
        return error_set(error, KILN_BAD_SPEC, "a scalar needs --in: the samples bring their own");
    return true;
}

static bool verify_all(struct survey *survey, struct kiln_error *error)
{
    const struct operands *operands = survey->operands;
    char id[TARGET_ID_SIZE];
    if (!check_operands(operands, error) ||
        !kiln_device_target(operands->device, id, sizeof id, error) ||
        !target_parse(id, &survey->target, error))
        return false;
    if (operands->family)
        return verify_family(survey, operands->family, error);
    json_auto_t *families = template_list(survey->search_path);
    for (size_t i = 0; i < json_array_size(families); i++)
        if (!verify_family(survey, json_get_string(json_array_get(families, i), "name"), error))
            return false;
    return true;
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

static int report(const struct survey *survey)
{
    static const char *const headings[] = {"TEMPLATE", "PARAMETERS", "VARIANT", "RESULT", NULL};
    size_t count = json_array_size(survey->rows);
    size_t passed = 0;
    for (size_t i = 0; i < count; i++)
        passed += json_get_boolean(json_array_get(survey->rows, i), "passed");
    if (command_wants_json()) {
        command_print_json(survey->rows);
    } else if (count == 0) {
        printf("Only the reference serves %s here, so there is nothing to compare.\n",
               survey->target.id);
    } else {
        struct table *table = table_new(headings);
        for (size_t i = 0; i < count; i++)
            add_row(table, json_array_get(survey->rows, i));
        table_finish(table);
        printf("%zu of %zu agree with the reference on %s.\n", passed, count, survey->target.id);
    }
    return passed == count ? 0 : failure_class(KILN_MISMATCH)->exit_code;
}

static int run(int argc, char **argv)
{
    struct operands operands = {0};
    const struct strings *search_path = &command_hello()->template_path;
    json_auto_t *rows = json_array();
    struct survey survey = {&operands, .search_path = search_path, .rows = rows};
    struct kiln_error error;
    bool ok = operands_parse(&operands, argc, argv, &error) && verify_all(&survey, &error);
    operands_clear(&operands);
    return ok ? report(&survey) : command_fail(&error);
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
