/* A unit is one thing to compile: a template's variant or a user's source, with all that the
 * request says about it. It is filled on one thread, then shared and never changed. */
#pragma once

#include "arch/arch.h"
#include "client/protocol/ptx_mode.h"

#include <stdatomic.h>

/* The text that is compiled ahead of the source. */
enum prelude {
    PRELUDE_SHIMS,    /* HIP's headers and Kiln's shims, in the unit's dialect. */
    PRELUDE_LEAN,     /* Nothing, not even ROCm's math: for sources that use only <kiln/...>. */
    PRELUDE_VERBATIM, /* What the compiler puts there. The unit's options hold its macros and
                         folders. */
};

enum dialect {
    DIALECT_AUTO, /* The source's name and what it includes decide. */
    DIALECT_HIP,
    DIALECT_CUDA,
};

/* The value that <kiln/compat/cuda_dialect.h> gives to __CUDA_ARCH__ unless it is told another. */
enum { DEFAULT_CUDA_ARCH = 800 };

/* The largest source or header that Kiln itself reads. */
enum { UNIT_MAX_FILE_BYTES = 64 << 20 };

/* The dialects as a spec spells them, and then NULL. */
extern const char *const dialect_names[];

/* A file that travels in memory. Its name is relative, and stays inside its folder. */
struct unit_file {
    char *name;
    char *data; /* Followed by a NUL. */
    size_t size;
};

/* A unit owns all that it points to. */
struct unit {
    atomic_int references;
    struct target target;
    const struct spec_form *form; /* NULL for a template or an ordinary source. */
    json_t *form_inputs;          /* What only its form has. The key holds this under its field. */
    char *name;                   /* The main file: one of `files`, or a file in `folder`. */
    char *folder;                 /* An absolute path, or NULL if the main file is in memory. */
    struct unit_file *files;      /* #include searches these first. */
    size_t file_count;
    struct strings include_dirs; /* Absolute paths. */
    struct strings pre_dirs;     /* The folders of -include headers. #include ignores them. */
    struct string_map defines;   /* A NULL value undefines its macro. */
    struct strings options;      /* They have passed the allow-list, and go to the compiler. */
    struct strings names;        /* Name expressions to instantiate. */
    enum prelude prelude;
    enum dialect dialect;
    enum ptx_mode ptx;
    int cuda_arch;                  /* __CUDA_ARCH__, if the request gives it; else 0. */
    bool dialect_is_from_options;   /* -x chose `dialect`, and not the spec. */
    bool cuda_arch_is_from_options; /* -arch or -gencode chose `cuda_arch`, and not the spec. */
    /* The options ask for DEFAULT_CUDA_ARCH, which the source gets even if it turns out HIP. */
    bool asks_for_default_cuda_arch;
    int code_object_version; /* The newest that the client can load; 0 for any. */

    /* The client's LD_LIBRARY_PATH, or NULL. Only the toolchain that it leads to is in the key. */
    char *library_path;

    /* These are no part of the key. Listings show them, and blocks find a family's kernel by them.
     */
    char *family;   /* NULL for a user's source. */
    char *variant;  /* "reference" for a last rung. */
    json_t *params; /* NULL for a user's source and for a reference. */
};

/* The caller holds the one reference. */
struct unit *unit_new(const struct target *target, const char *name, const char *variant);
struct unit *unit_ref(struct unit *unit);
void unit_unref(struct unit *unit); /* Accepts NULL. */

/* Copies the name and the data. A later file of the same name replaces the earlier. */
void unit_add_file(struct unit *unit, const char *name, const char *data, size_t size);
const struct unit_file *unit_find_file(const struct unit *unit, const char *name);

/* These check a macro, folder or name that a spec gives, and add it to the unit. A NULL value
 * undefines the macro, and its name may have parameters, as in "F(x)". */
bool unit_add_define(struct unit *unit, const char *name, const char *value,
                     struct kiln_error *error);
bool unit_add_include(struct unit *unit, const char *folder, const char *path,
                      struct kiln_error *error);
bool unit_add_name(struct unit *unit, const char *expression, struct kiln_error *error);

/* Returns the full path, which the caller frees. A relative one is refused if `folder` is NULL. */
char *unit_resolve_path(const char *folder, const char *path, struct kiln_error *error);

/* Reads a spec's `ptx`. A unit on which it has no bearing keeps the default, and so its key. */
bool unit_read_ptx_mode(struct unit *unit, const json_t *spec, struct kiln_error *error);

/* Returns whether the unit is of a built-in family, and so is strict C++ with known includes. */
bool unit_is_built_in(const struct unit *unit);

/* Returns whether the unit names a file or a folder of the client's. */
bool unit_names_paths(const struct unit *unit);

/* Returns whether the text occurs in the unit's files in memory, or in its macros. */
bool unit_mentions(const struct unit *unit, const char *text);

/* Returns whether the unit's target, its dialect or else its name says that it is CUDA. A source
 * that is CUDA only by its name can still turn out to be HIP, by the headers that it includes. */
bool unit_may_be_cuda(const struct unit *unit);
