/* What status.c shares with the other commands. */
#pragma once

#include "daemon/commands/commands.h"

/* Adds the field `remote` to the answer. It is null if no remote is named. */
void call_describe_remote(struct call *call);
