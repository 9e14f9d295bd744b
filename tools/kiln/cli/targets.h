/* Asks the daemon about a target that the table lacks. This belongs to the main thread. */
#pragma once

#include "arch/arch.h"

/* Gives a target's row of the table, or else the facts that the client's compiler has for it. */
bool targets_find_facts(const struct target *target, struct arch *facts, struct kiln_error *error);
