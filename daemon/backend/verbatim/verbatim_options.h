/* The options that a verbatim spec may give. They reach hipRTC with their order and meaning. */
#pragma once

#include "client/base/strings.h"
#include "client/kiln.h"

/* Two that Kiln adds to a unit itself. */
#define VERBATIM_TARGET "--offload-arch="
#define VERBATIM_PREFIX_MAP "-fmacro-prefix-map="

enum verbatim_kind {
    VERBATIM_PLAIN,
    VERBATIM_MACRO,        /* -D or -U. */
    VERBATIM_FOLDER,       /* It is searched after hipRTC's own folder. */
    VERBATIM_QUOTE_FOLDER, /* Before it. */
    VERBATIM_NO_PCH,       /* With a precompiled header it would give another object. */
};

/* The strings are lent, from a table or from the list. */
struct verbatim_option {
    enum verbatim_kind kind;
    const char *flag;
    const char *value; /* NULL for an option of one word. */
};

/*
 * Reads the option at *index, and moves past it. If it is not allowed the result is false, and
 * *option is that one word, as a plain option.
 */
bool verbatim_option_take(const struct strings *options, size_t *index,
                          struct verbatim_option *option, struct kiln_error *error);
