/* Where the paths through a function's machine code can lead. */
#pragma once

#include "daemon/backend/hiprtc/worker/disassembly.h"

/* Whether every path ends in a trap or a loop. */
bool control_flow_never_returns(const struct function *function);

/*
 * Whether some path goes on past the last instruction, which includes a function with none. Nothing
 * need follow a call if the object has a function that never returns, so the caller says that.
 */
bool control_flow_runs_off_end(const struct function *function, bool may_end_in_call);

/*
 * Whether a wave can shuffle a value and then finish, with no trap on its way. A branch that only
 * skips code while no lane is active is not counted as a way around that code.
 */
bool control_flow_completes_a_shuffle(const struct function *function);
