/* The instructions of an AMD code object, as comgr prints them. */
#ifndef KILN_WORKER_DISASSEMBLY_H
#define KILN_WORKER_DISASSEMBLY_H

#include "daemon/worker/compiler.h"

/* `path` is comgr's. */
bool disassembly_load(const char *path, struct kiln_error *error);

/* Carries out a "disassemble" order: see order.h. */
bool disassembly_answer(const json_t *order, struct answer *answer, struct kiln_error *error);

#endif
