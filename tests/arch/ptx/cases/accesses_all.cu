// The instructions of accesses.cu, in all their forms.
#define ALL_FORMS
#include "accesses.cu"
