/* Every option that a spec may give, in the spellings of clang, hipcc, nvcc and NVRTC. */
#pragma once

#include <stdbool.h>

enum option_kind {
    OPTION_TRANSLATED,
    OPTION_DEFINE,
    OPTION_UNDEFINE,
    OPTION_FOLDER,
    OPTION_SYSTEM_FOLDER,
    OPTION_PRE_INCLUDE,
    OPTION_FILE,          /* It names files that hold more options. */
    OPTION_HOST_COMPILER, /* It lists options for the host's compiler. */
    OPTION_FORWARDED,     /* It is one of the host compiler's, which nvcc can hand on. */
    OPTION_HOST_FEATURE,  /* It gives the host macros that Kiln lacks, which start as `cuda_macros`.
                           */
    OPTION_LLVM,
    OPTION_LANGUAGE,
    OPTION_ARCH,
    OPTION_GENCODE,
    OPTION_FAST_MATH,
    OPTION_NO_FAST_MATH,
    OPTION_REFUSED, /* It changes a kernel's results, and has no equivalent. */
};

#define OPTION_AS_GIVEN "="

/* clang's spellings. */
#define OPTION_FLUSH_DENORMALS "-fgpu-flush-denormals-to-zero"
#define OPTION_KEEP_DENORMALS "-fno-gpu-flush-denormals-to-zero"
#define OPTION_ROUGH_DIVISION "-fno-hip-fp32-correctly-rounded-divide-sqrt"
#define OPTION_EXACT_DIVISION "-fhip-fp32-correctly-rounded-divide-sqrt"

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
    const char *cuda_macros; /* Those that nvcc defines as 1 for it, parted by spaces, or NULL. */
    enum option_kind kind;
};

/* Whether its value is a path, or a list of paths. */
bool option_kind_is_path(enum option_kind kind);

/* An option with a value is written NAME=VALUE. NULL if it is not allowed. */
const struct option_rule *option_table_find(const char *option);

/* The same for an option of nvcc's host compiler. NULL if its effect on a kernel is not known. */
const struct option_rule *option_table_find_host(const char *option);
