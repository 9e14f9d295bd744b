/* The allow-list of compiler options, in the spellings of clang, hipcc, nvcc and NVRTC. An option
 * that is not listed could load a plug-in or write a file. */
#pragma once

#include "client/base/base.h"

enum option_kind {
    OPTION_TRANSLATED,
    OPTION_DEFINE,
    OPTION_UNDEFINE,
    OPTION_FOLDER,
    OPTION_SYSTEM_FOLDER,
    OPTION_PRE_INCLUDE,
    OPTION_FILE,          /* Names files that hold more options. */
    OPTION_HOST_COMPILER, /* Lists options for the host's compiler. */
    OPTION_FORWARDED,     /* Belongs to the host's compiler, to which nvcc hands it on. */
    OPTION_HOST_FEATURE,  /* Defines host macros that Kiln lacks; `cuda_macros` has prefixes. */
    OPTION_LLVM,
    OPTION_LANGUAGE,
    OPTION_ARCH,
    OPTION_GENCODE,
    OPTION_FAST_MATH,
    OPTION_NO_FAST_MATH,
    OPTION_REFUSED, /* Changes a kernel's results, and has no equivalent. */
};

#define OPTION_AS_GIVEN "="

/* These are clang's spellings. */
#define OPTION_FLUSH_DENORMALS "-fgpu-flush-denormals-to-zero"
#define OPTION_KEEP_DENORMALS "-fno-gpu-flush-denormals-to-zero"
#define OPTION_ROUGH_DIVISION "-fno-hip-fp32-correctly-rounded-divide-sqrt"
#define OPTION_EXACT_DIVISION "-fhip-fp32-correctly-rounded-divide-sqrt"

/* fnmatch() takes kilobytes of stack for each letter that a repetition matches, so an option's
 * length is limited. One that holds paths has the higher limit, and a macro may have any length. */
enum { OPTION_MAX_BYTES = 256, OPTION_MAX_PATH_BYTES = 4096 };

struct option_rule {
    const char *pattern; /* For fnmatch(), with FNM_EXTMATCH. */
    /* What each vendor's compiler gets: options between spaces, OPTION_AS_GIVEN, or NULL. */
    const char *amd;
    const char *nvidia;
    const char *cuda_macros; /* The macros that nvcc defines as 1, between spaces, or NULL. */
    enum option_kind kind;
};

/* Whether the value of such an option is a path, or a list of paths. */
bool option_kind_is_path(enum option_kind kind);

/* Takes NAME or NAME=VALUE, and returns NULL if the option is not allowed. */
const struct option_rule *option_table_find(const char *option);

/* Finds an option of nvcc's host compiler. Returns NULL if its effect on a kernel is unknown. */
const struct option_rule *option_table_find_host(const char *option);
