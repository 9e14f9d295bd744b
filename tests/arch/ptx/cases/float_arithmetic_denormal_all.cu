// The instructions of float_arithmetic_all.cu, with denormals among the operands and the results.
#define DENORMALS
#include "float_arithmetic_all.cu"
