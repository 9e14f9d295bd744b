// The instructions of float_division_all.cu, with denormals among the operands and the results.
#define DENORMALS
#include "float_division_all.cu"
