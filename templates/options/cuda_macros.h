/* CUDA_MACROS_HEADER is defined in options.h. */
#include "templates/options/options.h"
