/* Where the paths through a function's machine code can lead. */
#ifndef KILN_WORKER_CONTROL_FLOW_H
#define KILN_WORKER_CONTROL_FLOW_H

#include "daemon/worker/disassembly.h"

/* Whether some path goes on past the last instruction. That includes a function with none. */
bool control_flow_runs_off_end(const struct function *function, const struct listing *listing);

/*
 * Whether a wave can shuffle a value and then finish, with no trap on its way. A branch that only
 * skips code while no lane is active is not counted as a way around that code.
 */
bool control_flow_completes_a_shuffle(const struct function *function);

#endif
