// The instructions of float_halves_all.cu, with denormals among the operands and the results.
#define DENORMALS
#include "float_halves_all.cu"
