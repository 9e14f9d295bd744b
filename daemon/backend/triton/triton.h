/* The back end for Triton's kernels. Triton compiles them in its own process, under the hook in
 * client/python/hook/, which makes their keys' inputs and hands in what came of each compile.
 * docs/protocol.md has the messages. */
#pragma once

#include "daemon/backend/backend.h"

extern const struct backend backend_triton;
extern const struct spec_form spec_form_triton;
