/* Undoes <kiln/host/enter_thrust.h>, after one of rocThrust's headers has been read. */

/* Sources choose a stream with thrust::cuda::par.on(stream). */
#include <thrust/execution_policy.h>
THRUST_NAMESPACE_BEGIN
namespace cuda = hip;
THRUST_NAMESPACE_END

#undef KILN_IN_THRUST
#undef warpSize
#include <kiln/names/unhide.h>

#pragma pop_macro("KILN_DIALECT_GUESSED")
#pragma pop_macro("__CUDACC__")
#pragma pop_macro("__CUDA_ARCH__")
#pragma pop_macro("__CUDA_ARCH_LIST__")
#pragma pop_macro("__CUDA__")
#pragma pop_macro("__NVCC__")
#pragma pop_macro("__HIP__")
#pragma pop_macro("__HIPCC__")
#pragma pop_macro("__HIP_DEVICE_COMPILE__")
#pragma pop_macro("__HIP_PLATFORM_AMD__")
#pragma pop_macro("__shared__")
