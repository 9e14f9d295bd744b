/* Answers a request's questions about types: see `questions` in daemon/worker/protocol.h. */
#pragma once

#include "daemon/worker/compiler.h"

/* Appends to the request's source what makes clang print each question's type in a warning. */
void answers_prompt(struct worker_request *request);

/* Moves those warnings out of the log, and into the answer's signatures. */
void answers_collect(struct worker_answer *answer);
