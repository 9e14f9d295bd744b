/* Reads the kernels of an NVIDIA code object, which is called a cubin. */
#pragma once

#include "daemon/worker/compiler.h"

/* Loads the C++ library, for its demangler. */
bool cubin_load(struct kiln_error *error);

/* `capability` is the number in the target's name. Returns false if `code` is no cubin. */
bool cubin_read_kernels(struct blob code, int capability, struct kernel_list *kernels);
