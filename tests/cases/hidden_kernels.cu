// Kernels whose names lead elsewhere, or cannot be asked about. See rig/kernel_types.py.
#define DEFINE(name) \
    extern "C" __global__ void name(float *, float, int) {}

// Each of these has the name and the sizes of another function.
namespace app {
extern "C" __global__ void wrapped(float *, float, int) {}
DEFINE(made)
DEFINE(twin)
} // namespace app
__host__ __device__ void wrapped(float *, int, float) {}
__host__ __device__ void made(float *, int, float) {}
__global__ void twin(float *, int, float) {}

namespace library {
__host__ __device__ void used(float *, int, float) {}
template <class T> __device__ void reduce(T) {}
} // namespace library
using namespace library;
DEFINE(used)
DEFINE(reduce)

#define SPACE renamed
namespace SPACE {
__global__ void moved(int *, int, float) {}
}
DEFINE(moved)

namespace inactive {
#if 0
extern "C" __global__
#else
__host__ __device__
#endif
    void branch(int *, int, float)
{
}
} // namespace inactive
DEFINE(branch)

// A template of the same name hides a kernel's address. Only its text can then tell its types.
template <class T> __device__ void scale(T *, float) {}
extern "C" __global__ void scale(float *, float = 1, int = sizeof(int)) {}
template <class T> __device__ void nameless(T) {}
DEFINE(nameless)

#define OPEN(name) namespace name {
#define CLOSE }
OPEN(opened)
extern "C" __global__ void inside(float *, float, int) {}
CLOSE
namespace marked __attribute__((visibility("default")))
{
DEFINE(attributed)
} // namespace marked

// Questions about these are errors, which must not cost the other kernels their answers.
#if 0
namespace Class {}
extern "C" __global__ void scale(undeclared) {}
#endif
struct Class {};
template <class T> constexpr bool is_wide = sizeof(T) > 4;
template <bool wide> struct Choose {
    typedef float type;
};
template <class T> __global__ void chosen(typename Choose<is_wide<T>>::type, T *) {}
template __global__ void chosen<float>(float, float *);

// A later macro does not change a type.
template <class T> struct Same {
    typedef T type;
};
template <class T> __global__ void late(typename Same<T>::type) {}
template __global__ void late<double>(double);
#define double long
