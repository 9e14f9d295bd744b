/* Compiles for a processor that Kiln's table may lack, of which only the compiler can tell. */
#pragma once

#include "daemon/worker/compiler.h"

/* A compiler calls this as it loads, for each feature that a processor's target id may set. */
void processor_add_feature(const char *processor, const char *feature);

/* Runs a compile. A target that neither the table nor the compiler knows is refused with the
 * nearest names, and the option ARCH_DEFINE_FACTS is followed. */
bool processor_compile(const struct compiler *compiler, struct exchange *exchange,
                       struct kiln_error *error);
