/* PTX's types. <kiln/ptx/types.h> gives each one a C++ type of the same name. */
#pragma once

enum ptx_kind {
    PTX_PREDICATE,
    PTX_BITS, /* Such a type takes a constant of either kind below. */
    PTX_INTEGER,
    PTX_FLOAT,
    PTX_OTHER, /* Such a type takes no constant. */
};

struct ptx_type {
    const char *name;
    int bits;
    enum ptx_kind kind;
};

/* Returns NULL if there is no such type. */
const struct ptx_type *ptx_type_find(const char *name);
