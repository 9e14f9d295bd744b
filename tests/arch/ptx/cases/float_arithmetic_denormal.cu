// The instructions of float_arithmetic.cu, with denormals among the operands and the results.
#define DENORMALS
#include "float_arithmetic.cu"
