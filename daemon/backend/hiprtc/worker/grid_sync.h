/* Finds the AMD kernels that synchronise their whole grid, and so need a cooperative launch. */
#pragma once

#include "arch/code_object.h"
#include "daemon/worker/call_graph.h"

/* `hidden_args` are the kinds of the kernel's hidden arguments. The graph starts empty, is built
 * when a kernel first needs it, and serves all the kernels of one object. */
bool grid_sync_is_used(Elf *object, struct call_graph *graph, const char *kernel_symbol,
                       const struct strings *hidden_args);
