/* What a kernel's parameter takes, going by its type in the result. docs/launch.md has the rules.
 */
#pragma once

#include "client/launch/driver/device.h"

/* `arg` is one item of a kernel's `args`, and must outlive the parameter. */
struct function_param param_read(const json_t *arg);

/* Returns whether the parameter is a single integer, bool or floating-point number. */
static inline bool param_is_number(const struct function_param *param)
{
    return param->kind == PARAM_VALUE && param->dtype.lanes == 1;
}

/* Returns whether the type was looked for and not found. An entry of Kiln 1.0.0 has no `type`. */
static inline bool param_is_unknown(const struct function_param *param)
{
    return text_equals(param->type, "unknown");
}

static inline bool dtype_is_integer(struct kiln_dtype dtype)
{
    return dtype.code == KILN_DL_INT || dtype.code == KILN_DL_UINT || dtype.code == KILN_DL_BOOL;
}

/* Returns whether a pointer parameter may point to elements of this type. */
bool param_may_point_to(const struct function_param *param, struct kiln_dtype dtype);

struct short_text param_text(const struct function_param *param); /* "a pointer to f32" */
struct short_text param_dtype_text(struct kiln_dtype dtype);      /* "f8e4m3" */
