/* A warp's loads, stores and transposes of small matrices. */
#include "arch/ptx/instructions/instructions.h"

#include "client/base/base.h"

#define MATRICES " sync aligned m8n8 x1|x2|x4 [trans] (shared|shared::cta) b16"

static const struct ptx_row rows[] = {
    {"ldmatrix" MATRICES, "=b32 d[], [a]", "load_matrices<Form>(d, a)"},
    {"stmatrix" MATRICES, "[a], b32 b[]", "store_matrices<Form>(a, b)"},
    {"movmatrix sync aligned m8n8 trans b16", "=b32 d, b32 a", "d = transpose_matrix(a)"},
};

const struct ptx_table ptx_matrix_moves = {"kiln/ptx/matrix_moves.h", rows, COUNT_OF(rows)};
