/* Finds the tensors of a call that share memory where the manifest's `aliases` do not allow it. */
#pragma once

#include "client/launch/plan/call.h"

/* Fails if an output or the workspace shares a byte with itself or with another tensor, unless it
 * is an output and the other is an input that it may be. The call's tensors must be bound. */
bool overlap_check(const struct call *call);
