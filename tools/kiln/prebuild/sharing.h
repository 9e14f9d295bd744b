/* Makes sure that the remote has a prebuild's results, since a CI job's machine may be gone a
 * moment later. It ends the program if the daemon cannot be reached. */
#pragma once

#include "tools/kiln/prebuild/builds.h"

/* Waits for the uploads, and marks as not shared each build that passed and that the remote does
 * not give out. With no remote, or a read-only one, there is none such. */
void sharing_confirm(struct builds *builds);
