/* Finds out whether a compile under the neutral name has used that name: see
 * client/protocol/neutral_name.h. Calls may wait for the disk. */
#pragma once

#include "daemon/backend/backend.h"

/* Judges a compile whose worker has answered, and returns false if the name is known to matter.
 * Otherwise only the compiler can tell, since a macro may paste __FILE__ together from parts. */
bool name_use_needs_test(const struct compilation *compilation);

/* Adds options with which a source fails to compile if it asks for its name. */
void name_use_forbid(struct strings *options);

/* Judges the worker's answer to a second request, which had those options. */
bool name_use_is_ruled_out(const struct compilation *compilation, const struct worker_result *test);

/* Tells the drop-in, through the log, that the name was not used. */
void name_use_deny(struct report *report);
