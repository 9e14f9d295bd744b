// The instructions of float_approximate_all.cu, with denormals among the operands and the results.
#define DENORMALS
#include "float_approximate_all.cu"
