/* A probe is a compile that asks the compiler for the facts of a GPU that the table lacks. It is
 * cached like any other, so its answer also reaches a client that has no compiler. Thread-safe. */
#pragma once

#include "client/protocol/report.h"
#include "templates/unit/unit.h"

#define PROBE_FILE "probe.hip"

/* What came of a probe. */
struct probe {
    bool is_done;
    struct kiln_error failure; /* If it has a class, the facts are not known. */
    struct arch facts;
};

/* Returns the unit to compile, which serves any features. The caller holds the one reference. */
struct unit *probe_unit_new(const struct target *target);

/* Returns the processor's row, with the facts that the kernels of its probe stand for. */
struct probe probe_read(const struct arch *arch, const struct kernel_list *kernels);
