/*
 * Supplies cudaSuccess as a constant in the hip dialect, where ported projects often define it too,
 * as a constant or as a macro. A second definition of the constant would be an error, and one that
 * hid this one would make its uses ambiguous. So the first mention of the name, which is the
 * project's definition if it has one, is turned into another name. That also removes the macro.
 */
#ifndef KILN_HOST_SUCCESS_H
#define KILN_HOST_SUCCESS_H

#ifndef cudaSuccess
namespace kiln_success
{
constexpr hipError_t cudaSuccess = hipSuccess, kiln_first_cudaSuccess = hipSuccess;
}
using namespace kiln_success;

/* A precompiled header forgets what was pushed. The macro then stays, which needs no warning. */
#pragma push_macro("cudaSuccess")
/* clang-format off */
#define cudaSuccess \
    _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wignored-pragmas\"") \
    _Pragma("pop_macro(\"cudaSuccess\")") _Pragma("clang diagnostic pop") kiln_first_cudaSuccess
/* clang-format on */
#endif

/* A ported project may define any of CUDA's names as a macro, in other words than the shims do. */
#pragma clang diagnostic ignored "-Wmacro-redefined"

#endif
