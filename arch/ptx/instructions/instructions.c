#include "arch/ptx/instructions/instructions.h"

extern const struct ptx_table ptx_moves;

const struct ptx_table *const ptx_tables[] = {
    &ptx_moves,

    NULL,
};
