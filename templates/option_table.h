/* Every option that a spec may give, in the spellings of clang, hipcc, nvcc and NVRTC. */
#ifndef KILN_TEMPLATES_OPTION_TABLE_H
#define KILN_TEMPLATES_OPTION_TABLE_H

#include <stdbool.h>

enum option_kind {
    OPTION_TRANSLATED,
    OPTION_DEFINE,
    OPTION_UNDEFINE,
    OPTION_FOLDER,
    OPTION_SYSTEM_FOLDER,
    OPTION_PRE_INCLUDE,
    OPTION_HOST_COMPILER,
    OPTION_LLVM,
};

#define OPTION_AS_GIVEN "="

/* fnmatch() takes kilobytes of stack for each letter that a repetition matches. */
enum {
    OPTION_MAX_BYTES = 256,
    OPTION_MAX_PATH_BYTES = 4096 /* For one that takes paths. A macro may have any length. */
};

struct option_rule {
    const char *pattern; /* For fnmatch(), with FNM_EXTMATCH. */
    /* What each vendor's compiler gets: options parted by spaces, OPTION_AS_GIVEN, or NULL. */
    const char *amd;
    const char *nvidia;
    enum option_kind kind;
};

/* Whether its value is one path. */
bool option_kind_is_path(enum option_kind kind);

/* An option with a value is written NAME=VALUE. NULL if it is not allowed. */
const struct option_rule *option_table_find(const char *option);

#endif
