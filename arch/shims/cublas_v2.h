/*
 * Declares cuBLAS, so that the host code in a kernel's file compiles. None of cuBLAS's kernels are
 * in the code object, and a host object that calls it is refused.
 */
#ifndef KILN_CUBLAS_V2_H
#define KILN_CUBLAS_V2_H

#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_runtime.h>

#define CUBLAS_VER_MAJOR 12
#define CUBLAS_VER_MINOR 6
#define CUBLAS_VER_PATCH 0
#define CUBLAS_VERSION 120600
#define CUBLAS_API_H_

typedef struct cublasContext *cublasHandle_t;

#ifdef KILN_HOST_CODE
typedef cudaDataType cublasDataType_t;
#endif

#include <kiln/names/cublas.h>

#endif
