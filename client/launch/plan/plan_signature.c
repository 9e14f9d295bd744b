/* What a call passes: a plan's tensors, scalars and workspace. */
#include "client/base/base.h"
#include "client/launch/plan/entries.h"
#include "client/launch/plan/plan.h"

static const struct {
    const char *name;
    enum value_type type;
} members[TENSOR_STRIDES] = {
    [TENSOR_ADDRESS] = {NULL, VALUE_POINTER},         [TENSOR_GIVEN] = {"given", VALUE_BOOL},
    [TENSOR_DTYPE] = {"dtype", VALUE_DTYPE},          [TENSOR_NUMEL] = {"numel", VALUE_I64},
    [TENSOR_CONTIGUOUS] = {"contiguous", VALUE_BOOL}, [TENSOR_ALIGN] = {"align", VALUE_I64},
};

static bool declare_tensor(struct scope *scope, struct plan_tensor *tensor,
                           struct kiln_error *error)
{
    tensor->slot = scope->count;
    for (size_t i = 0; i < COUNT_OF(members); i++)
        if (!scope_declare(scope, tensor->name, members[i].name, members[i].type, NULL, error))
            return false;
    for (int axis = 0; axis < tensor->rank; axis++) {
        char member[32];
        snprintf(member, sizeof member, "stride%d", axis);
        if (!scope_declare(scope, tensor->name, member, VALUE_I64, NULL, error))
            return false;
    }
    return true;
}

static const struct plan_size *find_size(const struct plan *plan, const char *name, bool is_group)
{
    for (const struct plan_size *size = plan->sizes; size < plan->sizes + plan->size_count; size++)
        if (size->is_group == is_group && text_equals(size->name, name))
            return size;
    return NULL;
}

static bool declare_size(struct plan *plan, struct plan_axis *axis, const char *name, bool is_group,
                         struct kiln_error *error)
{
    if (plan->tensors[plan->tensor_count].output)
        return error_set(error, KILN_BAD_SPEC, "no input gives '%s' a size", name);
    if (plan->size_count == PLAN_MAX_SIZES)
        return error_set(error, KILN_BAD_SPEC, "more than %d sizes have names", PLAN_MAX_SIZES);
    struct plan_size *size = &plan->sizes[plan->size_count++];
    *size = (struct plan_size){.name = name, .is_group = is_group};
    axis->size = size;
    return scope_declare(&plan->scope, name, NULL, VALUE_I64, &size->slot, error);
}

static bool read_axis(void *context, const char *unused, json_t *entry, struct kiln_error *error)
{
    (void)unused;
    struct plan *plan = context;
    struct plan_tensor *tensor = &plan->tensors[plan->tensor_count];
    struct plan_axis *axis = &tensor->axes[tensor->rank++];
    const char *text = json_is_string(entry) ? json_string_value(entry) : "";
    const char *group = text_after(text, "...");
    const char *name = group ? group : text;
    if (group && tensor->has_group)
        return error_set(error, KILN_BAD_SPEC, "a shape may have only one '...'");
    tensor->has_group |= group != NULL;
    axis->size = find_size(plan, name, group != NULL);
    if (axis->size)
        return true;
    if (group || (text_is_identifier(name) && scope_find(&plan->scope, name, strlen(name)) < 0))
        return declare_size(plan, axis, name, group != NULL, error);
    axis->expr = expr_parse(&plan->scope, entry, EXPR_INTEGER, error);
    return axis->expr != NULL;
}

static bool read_range(struct scope *scope, struct plan_tensor *tensor, const json_t *range,
                       struct kiln_error *error)
{
    if (range && json_array_size(range) != 2)
        return error_set(error, KILN_BAD_SPEC, "'range' must be [low, high]");
    for (size_t i = 0; i < json_array_size(range); i++) {
        tensor->range[i] = expr_parse(scope, json_array_get(range, i), EXPR_REAL, error);
        if (!tensor->range[i])
            return error_prefix(error, "range[%zu]", i);
    }
    return true;
}

static bool read_tensor(struct plan *plan, const char *name, const json_t *entry, bool outputs,
                        struct kiln_error *error)
{
    static const char *const fields[] = {"dtype",      "shape",     "output", "optional", "when",
                                         "contiguous", "unordered", "range",  NULL};
    unsigned constant = EXPR_INTEGER | EXPR_CONSTANT;
    bool output = false;
    if (!fields_check(entry, fields, error) || !fields_boolean(entry, "output", &output, error))
        return false;
    if (output != outputs)
        return true;
    struct plan_tensor *tensor = &plan->tensors[plan->tensor_count];
    *tensor =
        (struct plan_tensor){name, .shape = json_object_get(entry, "shape"), .output = output};
    bool ok =
        fields_boolean(entry, "optional", &tensor->optional, error) &&
        fields_boolean(entry, "contiguous", &tensor->contiguous, error) &&
        fields_boolean(entry, "unordered", &tensor->unordered, error) &&
        expr_field(&plan->scope, entry, "dtype", constant | EXPR_REQUIRED, &tensor->dtype, error) &&
        expr_field(&plan->scope, entry, "when", constant, &tensor->when, error) &&
        entries_require(entry, "shape", error) &&
        entries_of_array(entry, "shape", KILN_MAX_AXES, read_axis, plan, error) &&
        declare_tensor(&plan->scope, tensor, error);
    plan->tensor_count++;
    return ok;
}

static bool read_input(void *plan, const char *name, json_t *entry, struct kiln_error *error)
{
    return read_tensor(plan, name, entry, false, error);
}

static bool read_output(void *plan, const char *name, json_t *entry, struct kiln_error *error)
{
    return read_tensor(plan, name, entry, true, error);
}

/* Ranges are read once all inputs are, since one may use a size that a later input names. */
static bool read_input_range(void *context, const char *name, json_t *entry,
                             struct kiln_error *error)
{
    struct plan *plan = context;
    int index = plan_find_tensor(plan, name);
    return index < 0 ||
           read_range(&plan->scope, &plan->tensors[index], json_object_get(entry, "range"), error);
}

static bool read_scalar(void *context, const char *name, json_t *entry, struct kiln_error *error)
{
    static const char *const fields[] = {"type", "default", NULL};
    static const char *const type_names[] = {"i32", "i64", "f32", NULL};
    static const enum value_type types[] = {VALUE_I32, VALUE_I64, VALUE_REAL};
    struct plan *plan = context;
    const char *type_name = NULL;
    if (!fields_check(entry, fields, error) || !entries_require(entry, "type", error) ||
        !fields_string(entry, "type", &type_name, error))
        return false;
    size_t i = 0;
    if (!fields_choose("type", type_name, type_names, &i, error))
        return false;
    struct plan_binding *scalar = &plan->scalars.items[plan->scalars.count++];
    scalar->name = name;
    unsigned needs = types[i] == VALUE_REAL ? EXPR_REAL : EXPR_INTEGER;
    return expr_field(&plan->scope, entry, "default", needs, &scalar->expr, error) &&
           scope_declare(&plan->scope, name, NULL, types[i], &scalar->slot, error);
}

bool plan_read_signature(struct plan *plan, struct kiln_error *error)
{
    const json_t *json = plan->json;
    if (json_object_get(json_object_get(json, "tensors"), "workspace"))
        return error_set(error, KILN_BAD_SPEC, "tensors.workspace: declare it in its variant");
    if (!entries_of_object(json, "tensors", PLAN_MAX_TENSORS, read_input, plan, error))
        return false;
    plan->input_count = plan->tensor_count;
    if (!entries_of_object(json, "tensors", PLAN_MAX_TENSORS, read_input_range, plan, error) ||
        !entries_of_object(json, "scalars", PLAN_MAX_SCALARS, read_scalar, plan, error) ||
        !entries_of_object(json, "tensors", PLAN_MAX_TENSORS, read_output, plan, error))
        return false;
    return plan->tensor_count > plan->input_count ||
           error_set(error, KILN_BAD_SPEC, "'tensors' needs one with \"output\": true");
}

bool plan_read_workspace(struct plan *plan, const json_t *workspace, struct kiln_error *error)
{
    static const char *const fields[] = {"dtype", "size", NULL};
    unsigned needs = EXPR_INTEGER | EXPR_REQUIRED;
    plan->workspace.name = "workspace";
    return fields_check(workspace, fields, error) &&
           expr_field(&plan->scope, workspace, "dtype", needs | EXPR_CONSTANT,
                      &plan->workspace.dtype, error) &&
           expr_field(&plan->scope, workspace, "size", needs, &plan->workspace_size, error) &&
           declare_tensor(&plan->scope, &plan->workspace, error);
}
