/* How much inline PTX is translated for an AMD GPU. docs/ptx.md explains the choice. */
#pragma once

#include "client/base/error.h"

enum ptx_mode {
    PTX_EXACT,       /* What PTX defines to the bit, and matrix products. */
    PTX_APPROXIMATE, /* Also the instructions for which PTX only bounds the error. */
    PTX_REFUSE,
};

/* The modes as a spec spells them, and then NULL. */
extern const char *const ptx_mode_names[];

/* Reads the value of the field or variable `what`. A NULL `name` gives the default. */
bool ptx_mode_parse(const char *what, const char *name, enum ptx_mode *mode,
                    struct kiln_error *error);
