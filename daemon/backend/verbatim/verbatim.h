/*
 * The back end for the drop-in hipRTC, whose specs say "verbatim". hipRTC gets such a program just
 * as the drop-in's caller gave it, with nothing of Kiln's around it, and so gives the same object.
 * docs/hiprtc.md has the fields and the options.
 */
#pragma once

#include "daemon/backend/backend.h"

extern const struct backend backend_verbatim;

/*
 * The first file of such a spec's unit is its source, and the rest are its headers. Their names
 * start with a number and a colon, because their order and repeats change ROCm 7's object.
 */
extern const struct spec_form spec_form_verbatim;
