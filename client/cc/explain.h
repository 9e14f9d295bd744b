/* Under `kiln why`, the stand-in makes a dry run. It takes its usual way, so the two cannot
 * disagree, but only asks the daemon why each pass would miss. It writes and counts nothing. */
#pragma once

#include "client/cc/invocation.h"
#include "client/kiln.h"

/* If this variable is set, the report goes to this descriptor, as the JSON of `kiln why`. */
#define EXPLAIN_VARIABLE "KILN_CC_EXPLAIN"
enum { EXPLAIN_FD = 3 };

bool explain_is_wanted(void);

/* Takes the place of kiln_compile_batch(). A pass that would miss is taken to compile. */
bool explain_batch(struct kiln_client *client, const char *const *specs, size_t count,
                   struct kiln_result **results, struct kiln_error *error);

/* Writes the report, and ends the process. `pass` is NULL unless the real compiler would run. */
_Noreturn void explain_finish(const struct pass *pass);
