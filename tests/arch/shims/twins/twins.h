// The frame of the twins. Each file here is compiled twice: as CUDA, with Kiln's shims, and with
// NATIVE defined, as HIP. A kernel holds both spellings of one operation, between a load and a
// store.
#ifdef NATIVE
#include <hip/hip_runtime.h>
#define EITHER(shim, native) native
#else
#define EITHER(shim, native) shim
#endif

#define KERNEL(name, Result, Operand, result)                                                   \
    extern "C" __global__ void name(Result *out, const Operand *as, const Operand *bs,          \
                                    const Operand *cs)                                          \
    {                                                                                           \
        [[maybe_unused]] Operand a = as[threadIdx.x], b = bs[threadIdx.x], c = cs[threadIdx.x]; \
        out[threadIdx.x] = result;                                                              \
    }
#define TWINS(name, Result, Operand, shim, native) \
    KERNEL(name, Result, Operand, EITHER(shim, native))
