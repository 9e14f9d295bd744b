/*
 * Finds the kernels that synchronise their whole grid, and so need a cooperative launch. Each
 * function sets `cooperative` in those of `kernels`, a list as a result has it, and in no others.
 */
#pragma once

#include <jansson.h>

/* Each kernel comes with `hidden_args`, the kinds of its hidden arguments, which this removes. */
void grid_sync_find_in_code_object(json_t *kernels, const char *object, size_t size);

/* A cubin does not say, so this reads the PTX that it was made from. */
void grid_sync_find_in_ptx(json_t *kernels, const char *ptx);
