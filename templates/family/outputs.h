/* Says what a call of a family gives, so that a compiler such as torch.compile can plan around it
 * before there is a device, a kernel or a tensor. */
#pragma once

#include "templates/family/family.h"

/*
 * Lists the outputs that exist with these parameters, each with its name, type and shape. An axis
 * is a formula in the sizes that the inputs name. If `inputs` is not NULL, it must pass the checks
 * of a launch. docs/protocol.md gives the forms of both. The caller owns the result.
 */
json_t *outputs_describe(const struct family *family, const json_t *params, json_t *inputs,
                         struct kiln_error *error);
