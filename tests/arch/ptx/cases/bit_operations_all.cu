// The instructions of bit_operations.cu, in all their forms.
#define ALL_FORMS
#include "bit_operations.cu"
