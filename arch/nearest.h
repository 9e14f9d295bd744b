/* What to say about a processor's name that is not in the table. */
#pragma once

#include "client/kiln.h"

/* Fails with unknown_arch, naming the processors that `word` most likely stands for. */
bool arch_unknown(const char *word, struct kiln_error *error);
