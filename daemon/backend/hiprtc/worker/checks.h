/* Examines the machine code of an AMD object for what the compiler does not report. */
#pragma once

#include "arch/code_object.h"
#include "daemon/backend/hiprtc/worker/comgr.h"
#include "daemon/worker/call_graph.h"

/* Reads the kernels of the exchange's output, and runs the checks below if its request asks. */
bool checks_examine(struct exchange *exchange, struct kiln_error *error);

/* Fails the compile for each function in which some path goes on past the last instruction. */
void control_flow_check(const struct listing *listing, struct worker_answer *answer);

/* Says whether a wave can shuffle a value and then finish, with no trap on its way. A branch that
 * only skips code while no lane is active is not counted as a way around that code. */
bool control_flow_completes_a_shuffle(const struct function *function);

/* Fails the compile for a call that mixes two warp widths, unless the source has code for the right
 * width beside it. The log then gets a warning, and the report loses the wrong width's kernels. */
void warp_widths_check(const struct listing *listing, struct exchange *exchange);

/* Says whether a kernel synchronises its whole grid. `hidden_args` are the kinds of its hidden
 * arguments. The graph starts empty, is built on first need, and serves the whole object. */
bool grid_sync_is_used(Elf *object, struct call_graph *graph, const char *kernel_symbol,
                       const struct strings *hidden_args);
