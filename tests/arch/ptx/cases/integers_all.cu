// The instructions of integers.cu, in all their forms.
#define ALL_FORMS
#include "integers.cu"
