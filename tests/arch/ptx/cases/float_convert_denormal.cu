// The instructions of float_convert.cu, with denormals among the operands and the results.
#define DENORMALS
#include "float_convert.cu"
