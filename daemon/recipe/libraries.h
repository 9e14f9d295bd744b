/* Loading the device libraries is a quarter of a small kernel's compile, and many call nothing in
 * them but for their ids, which <kiln/compat/work_items.h> can supply. */
#ifndef KILN_DAEMON_LIBRARIES_H
#define KILN_DAEMON_LIBRARIES_H

#include "templates/unit.h"

/* `text` is the source after its leading well-known headers. When in doubt, the answer is yes. */
bool libraries_may_be_needed(const struct unit *unit, const char *text);

/* Whether a compile without them failed for that reason. */
bool libraries_were_missed(const char *log);

#endif
