/* What a client is told about its settings, with every result. */
#pragma once

#include "daemon/runtime/context.h"

/* Returns all the notices as one text, which the caller frees, or NULL. It never waits. */
char *notices_of_context(const struct context *context, const struct config *config);
