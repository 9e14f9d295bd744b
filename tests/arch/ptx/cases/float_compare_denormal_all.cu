// The instructions of float_compare_all.cu, with denormals among the operands and the results.
#define DENORMALS
#include "float_compare_all.cu"
