#include "arch/ptx/instructions/instructions.h"

extern const struct ptx_table ptx_moves;
extern const struct ptx_table ptx_integers;
extern const struct ptx_table ptx_bits;
extern const struct ptx_table ptx_predicates;
extern const struct ptx_table ptx_memory;
extern const struct ptx_table ptx_atomics;
extern const struct ptx_table ptx_warp;
extern const struct ptx_table ptx_matrix_moves;
extern const struct ptx_table ptx_mma;
extern const struct ptx_table ptx_float_arithmetic;
extern const struct ptx_table ptx_float_compare;
extern const struct ptx_table ptx_convert;
extern const struct ptx_table ptx_minifloats;
extern const struct ptx_table ptx_approximate;

const struct ptx_table *const ptx_tables[] = {
    &ptx_moves,
    &ptx_integers,
    &ptx_bits,
    &ptx_predicates,
    &ptx_memory,
    &ptx_atomics,
    &ptx_warp,

    &ptx_matrix_moves,
    &ptx_mma,
    &ptx_float_arithmetic,
    &ptx_float_compare,
    &ptx_convert,
    &ptx_minifloats,
    &ptx_approximate,

    NULL,
};
