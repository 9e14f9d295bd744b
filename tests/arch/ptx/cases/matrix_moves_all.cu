// The same moves, also while the other warp of a wave waits.
#define DIVERGES true
#include "matrix_moves.cu"
