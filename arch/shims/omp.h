/*
 * OpenMP's header. Host code that runs gets the compiler's own, if it has one. Otherwise the common
 * functions are declared, since nvcc always finds this header and sources count on that.
 */
#if defined(KILN_HOST_RUNS) && __has_include_next(<omp.h>)
#include_next <omp.h>
#else
#include <kiln/names/omp.h>
#endif
