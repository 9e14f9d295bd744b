/* A report describes the outcome of a compile: the kernels in its object, or why it failed. It goes
 * from a worker to the store, and from there into a result. docs/specs.md has its fields. */
#pragma once

#include "client/base/codec.h"

/* A failure, with its place in the user's source if it has one. */
struct reason {
    enum kiln_class class; /* KILN_CLASS_NONE if nothing failed. */
    char *message;
    char *file;
    int64_t line;
};

/* The `type` of a parameter that was looked for and not found. */
#define ARGUMENT_UNKNOWN "unknown"

struct kernel_argument {
    int64_t offset;
    int64_t size;
    char *kind;    /* "value" or "pointer". A cubin does not say, so there it comes with `type`. */
    char *type;    /* The type of the value, or of what is pointed to. NULL if nobody looked. */
    bool is_const; /* What is pointed to is const. */
};

/* A cubin does not say how many registers were spilled, and its JSON then has null. */
struct spills {
    bool are_known;
    int64_t count;
};

struct kernel_info {
    char *name; /* The name as the source spells it. */
    char *symbol;
    int64_t vgprs, sgprs;
    struct spills vgpr_spills, sgpr_spills;
    int64_t lds_bytes, scratch_bytes;
    int64_t wave_size, max_block;
    struct {
        struct kernel_argument *items;
        size_t count;
    } args;
    bool cooperative; /* The kernel synchronises its whole grid. */
};

struct kernel_list {
    struct kernel_info *items;
    size_t count;
};

struct report {
    char *log; /* Paths in the log are as the compiler saw them. */
    char *dialect;
    struct strings ptx; /* The PTX instructions that were translated. */
    struct reason reason;
    struct kernel_list kernels;
    struct string_map names; /* Maps each name expression to its symbol. */
    int64_t code_object_version;
};

extern const struct codec reason_codec, kernel_list_codec, report_codec;

/* Frees what the reason held, and gives it the error's class and message. */
void reason_set(struct reason *reason, const struct kiln_error *error);
