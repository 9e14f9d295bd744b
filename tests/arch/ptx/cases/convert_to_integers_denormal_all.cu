// The instructions of convert_to_integers_all.cu, with denormals among the operands and the
// results.
#define DENORMALS
#include "convert_to_integers_all.cu"
