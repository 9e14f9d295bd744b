// The instructions of convert_floats_all.cu, with denormals among the operands and the results.
#define DENORMALS
#include "convert_floats_all.cu"
