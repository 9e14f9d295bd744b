#include "templates/family/params.h"

#include "client/base/base.h"
#include "client/launch/expr/dtype.h"
#include "client/launch/plan/entries.h"
#include "client/launch/plan/tensor.h"

#include <ctype.h>

static bool convert_bool(const json_t *json, int64_t *value)
{
    bool boolean = false;
    bool ok = fields_as_boolean(json, &boolean);
    *value = boolean;
    return ok;
}

static bool convert_dtype(const json_t *json, int64_t *value)
{
    const struct dtype *dtype =
        json_is_string(json) ? dtype_by_name(json_string_value(json)) : NULL;
    *value = dtype ? dtype - dtypes : 0;
    return dtype != NULL;
}

static const struct param_type {
    const char *name;
    const char *expected;
    int64_t min;
    int64_t max;
    bool (*convert)(const json_t *json, int64_t *value);
} types[] = {
    [VALUE_I64] = {"int", "a whole number", INT32_MIN, INT32_MAX, fields_as_integer},
    [VALUE_BOOL] = {"bool", "true or false", 0, 1, convert_bool},
    [VALUE_DTYPE] = {"dtype", "a type, such as f16", 0, DTYPE_COUNT - 1, convert_dtype},
};

static bool allows(const struct param *param, int64_t value)
{
    bool listed = !param->values;
    for (size_t i = 0; i < json_array_size(param->values) && !listed; i++) {
        int64_t allowed = 0;
        types[param->type].convert(json_array_get(param->values, i), &allowed);
        listed = allowed == value;
    }
    return listed && value >= param->min && value <= param->max;
}

/* Ends a message with what the parameter takes. */
static bool expected(const struct param *param, const char *problem, struct kiln_error *error)
{
    if (param->values)
        return error_set(error, KILN_BAD_SPEC, "%s; expected one of %s", problem,
                         tensor_pattern_text(param->values).text);
    if (param->type == VALUE_I64)
        return error_set(error, KILN_BAD_SPEC,
                         "%s; expected a whole number from %" PRId64 " to %" PRId64, problem,
                         param->min, param->max);
    return error_set(error, KILN_BAD_SPEC, "%s; expected %s", problem, types[param->type].expected);
}

static bool convert(const struct param *param, const json_t *json, int64_t *value,
                    struct kiln_error *error)
{
    if (types[param->type].convert(json, value) && allows(param, *value))
        return true;
    AUTO_FREE char *text = json_dumps(json, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    AUTO_FREE char *problem = must_format("parameter '%s' is %.80s", param->name, text);
    return expected(param, problem, error);
}

static bool read_type(struct param *param, const json_t *entry, struct kiln_error *error)
{
    static const char *const names[] = {"int", "bool", "dtype", NULL};
    const char *name = NULL;
    if (!entries_require(entry, "type", error) || !fields_string(entry, "type", &name, error))
        return false;
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (text_equals(types[i].name, name)) {
            *param = (struct param){param->name, i, .min = types[i].min, .max = types[i].max};
            return true;
        }
    }
    return fields_unknown("type", name, names, error);
}

static bool check_value(void *param, const char *unused, json_t *json, struct kiln_error *error)
{
    (void)unused;
    int64_t value = 0;
    return convert(param, json, &value, error);
}

static bool read_limits(struct param *param, const json_t *entry, struct kiln_error *error)
{
    if (!fields_integer(entry, "min", param->min, param->max, &param->min, error) ||
        !fields_integer(entry, "max", param->min, param->max, &param->max, error) ||
        !entries_of_array(entry, "values", SIZE_MAX, check_value, param, error))
        return false;
    const json_t *values = json_object_get(entry, "values");
    param->values = json_array_size(values) ? values : NULL;
    json_t *example = json_object_get(entry, "example");
    return !example || check_value(param, NULL, example, error) || error_prefix(error, "example");
}

static bool read_param(void *context, const char *name, json_t *entry, struct kiln_error *error)
{
    static const char *const fields[] = {"type",    "values",  "min", "max",
                                         "default", "example", NULL};
    struct params *params = context;
    struct param *param = &params->items[params->count++];
    param->name = name;
    return fields_check(entry, fields, error) && read_type(param, entry, error) &&
           read_limits(param, entry, error) &&
           expr_field(&params->scope, entry, "default", EXPR_INTEGER, &param->fallback, error) &&
           scope_declare(&params->scope, name, NULL, param->type, NULL, error);
}

bool params_read(struct params *params, const json_t *manifest, struct kiln_error *error)
{
    params->scalars = json_object_get(manifest, "scalars");
    return entries_of_object(manifest, "params", PLAN_MAX_PARAMS, read_param, params, error) &&
           rules_read(&params->rules, &params->scope, manifest, "rules", error);
}

void params_clear(struct params *params)
{
    scope_clear(&params->scope);
}

static bool check_names(const struct params *params, const json_t *given, struct kiln_error *error)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *)given, name, value) {
        if (scope_find(&params->scope, name, strlen(name)) >= 0)
            continue;
        if (json_object_get(params->scalars, name))
            return error_set(error, KILN_BAD_SPEC,
                             "'%s' is no parameter: it is given at each launch", name);
        const char *known[PLAN_MAX_PARAMS + 1] = {0};
        for (size_t i = 0; i < params->count; i++)
            known[i] = params->items[i].name;
        return fields_unknown("parameter", name, known, error);
    }
    return true;
}

static bool resolve(const struct param *param, const json_t *given, const union value *values,
                    union value *value, struct kiln_error *error)
{
    if (given && !json_is_null(given))
        return convert(param, given, &value->integer, error);
    if (param->fallback && !expr_eval(param->fallback, values, value, error))
        return false;
    if (param->fallback && allows(param, value->integer))
        return true;
    AUTO_FREE char *problem = must_format("parameter '%s' is missing%s", param->name,
                                          param->fallback ? ", and its default does not fit" : "");
    return expected(param, problem, error);
}

bool params_resolve(const struct params *params, const json_t *given, union value *values,
                    struct kiln_error *error)
{
    if (!check_names(params, given, error))
        return false;
    for (size_t i = 0; i < params->count; i++) {
        const struct param *param = &params->items[i];
        if (!resolve(param, json_object_get(given, param->name), values, &values[i], error))
            return false;
    }
    return rules_check(&params->rules, values, -1, SCOPE_MAX_SLOTS, error);
}

json_t *params_to_json(const struct params *params, const union value *values)
{
    json_t *json = json_object();
    for (size_t i = 0; i < params->count; i++)
        json_object_set_new(json, params->items[i].name,
                            value_to_json(params->items[i].type, values[i]));
    return json;
}

void params_add_macros(const struct params *params, const union value *values,
                       struct string_map *defines)
{
    for (size_t i = 0; i < params->count; i++) {
        AUTO_FREE char *macro = must_copy(params->items[i].name);
        for (char *letter = macro; *letter; letter++)
            *letter = (char)toupper((unsigned char)*letter);
        char text[32];
        bool is_dtype = params->items[i].type == VALUE_DTYPE;
        value_format(is_dtype ? VALUE_DTYPE : VALUE_I64, values[i], text, sizeof text);
        map_set(defines, macro, text);
    }
}
