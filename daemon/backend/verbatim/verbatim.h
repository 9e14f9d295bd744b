/* The back end for the drop-in hipRTC, whose specs say "verbatim". hipRTC gets such a program just
 * as the drop-in's caller gave it, with nothing of Kiln's around it, and so gives the same object.
 * docs/hiprtc.md has the fields and the options. */
#pragma once

#include "daemon/backend/backend.h"

extern const struct backend backend_verbatim;

/* The first file of such a spec's unit is its source, and the rest are its headers. Their names
 * start with a number and a colon, because their order and repeats change ROCm 7's object. */
extern const struct spec_form spec_form_verbatim;

/* Returns the inputs of a verbatim key as they would be for another target, and with the device
 * libraries of `other`, which are inputs too or NULL. The caller releases them. */
json_t *verbatim_retarget(const json_t *inputs, const char *target, const json_t *other);

/* The options that a verbatim spec may give. They reach hipRTC with their order and meaning. */

/* Kiln adds this option to a unit itself. */
#define VERBATIM_TARGET "--offload-arch="

enum verbatim_kind {
    VERBATIM_PLAIN,
    VERBATIM_MACRO,            /* -D or -U. */
    VERBATIM_FOLDER,           /* An include folder that is searched after hipRTC's own. */
    VERBATIM_QUOTE_FOLDER,     /* An include folder that is searched before hipRTC's own. */
    VERBATIM_TOOLCHAIN_FOLDER, /* A folder with parts of the toolchain, but not hipRTC's header. */
    VERBATIM_NO_PCH, /* With a precompiled header, this option would give another object. */
};

/* The strings are lent, from a table or from the list of options. */
struct verbatim_option {
    enum verbatim_kind kind;
    const char *flag;
    const char *value; /* NULL for an option of one word. */
};

/* Reads the option at *index, and moves past it. If the option is not allowed, it returns false and
 * gives that one word as a plain option. */
bool verbatim_option_take(const struct strings *options, size_t *index,
                          struct verbatim_option *option, struct kiln_error *error);
