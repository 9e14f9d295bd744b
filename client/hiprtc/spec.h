/* From a program, and all that hipRTC would take from its process, to a verbatim spec. */
#pragma once

#include "client/hiprtc/program.h"
#include "client/hiprtc/service.h"

/* The caller releases it. NULL, with `pass` filled in, if no spec would mean the same. */
json_t *spec_of_program(const struct program *program, const json_t *options, struct pass *pass);
