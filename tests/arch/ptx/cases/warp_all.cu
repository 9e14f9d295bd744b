// The instructions of warp.cu, in all their forms.
#define ALL_FORMS
#include "warp.cu"
