/* Declares cuFFT, so that host code parses. A host object that calls it is refused. */
#ifndef KILN_CUFFT_H
#define KILN_CUFFT_H

#include <cuComplex.h>
#include <cuda_runtime.h>
#include <kiln/names/cufft.h>

#define CUFFT_FORWARD (-1)
#define CUFFT_INVERSE 1

typedef int cufftHandle;
typedef float cufftReal;
typedef double cufftDoubleReal;
typedef cuComplex cufftComplex;
typedef cuDoubleComplex cufftDoubleComplex;
typedef cufftResult cufftResult_t;

#endif
