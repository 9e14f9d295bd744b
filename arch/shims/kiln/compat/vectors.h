/*
 * Defines CUDA's vector types and thread indices. HIP's vectors are classes with constructors and
 * operators, which reject `float4 zero = {0}` and clash with operators that CUDA sources define.
 */
#ifndef KILN_COMPAT_VECTORS_H
#define KILN_COMPAT_VECTORS_H

#include <kiln/compat/base.h>

#define KILN_VECTOR(name, alignment, Element, members, parameters, ...) \
    struct alignas(alignment) name {                                    \
        Element __VA_ARGS__;                                            \
        members                                                         \
    };                                                                  \
    KILN_OVERRIDE constexpr name make_##name parameters                 \
    {                                                                   \
        return {__VA_ARGS__};                                           \
    }

/* A program may link this source with others that have HIP's vectors, and share structs with them.
 * Only in the alignment of the widest vectors do the two differ. */
#ifdef KILN_HOST_RUNS
#define KILN_MAX_ALIGNMENT 32
#else
#define KILN_MAX_ALIGNMENT 16
#endif

#define KILN_VECTORS(name, Element, members_of_3)                                                  \
    KILN_VECTOR(name##1, Element, Element, , (Element x), x);                                      \
    KILN_VECTOR(name##2, 2 * sizeof(Element), Element, , (Element x, Element y), x, y);            \
    KILN_VECTOR(name##3, Element, Element, members_of_3, (Element x, Element y, Element z), x, y,  \
                z);                                                                                \
    KILN_VECTOR(name##4, kiln_cuda::lesser<int>(4 * sizeof(Element), KILN_MAX_ALIGNMENT), Element, \
                , (Element x, Element y, Element z, Element w), x, y, z, w)

KILN_VECTORS(char, signed char, );
KILN_VECTORS(uchar, unsigned char, );
KILN_VECTORS(short, short, );
KILN_VECTORS(ushort, unsigned short, );
KILN_VECTORS(int, int, );
KILN_VECTORS(
    uint, unsigned, KILN_INLINE operator dim3() const { return dim3(x, y, z); });
KILN_VECTORS(long, long, );
KILN_VECTORS(ulong, unsigned long, );
KILN_VECTORS(longlong, long long, );
KILN_VECTORS(ulonglong, unsigned long long, );
KILN_VECTORS(float, float, );
KILN_VECTORS(double, double, );

#undef KILN_VECTOR
#undef KILN_VECTORS
#undef KILN_MAX_ALIGNMENT

namespace kiln_cuda
{
template <class HipIndex> struct Index : HipIndex {
    KILN_INLINE operator uint3() const { return {this->x, this->y, this->z}; }

    /* An index has the size of a uint3 but holds no values, so taking its address is an error. */
    unsigned unused[3];
    void operator&() const = delete;
};
} // namespace kiln_cuda

constexpr kiln_cuda::Index<__hip_builtin_threadIdx_t> threadIdx{};
constexpr kiln_cuda::Index<__hip_builtin_blockIdx_t> blockIdx{};
constexpr kiln_cuda::Index<__hip_builtin_blockDim_t> blockDim{};
constexpr kiln_cuda::Index<__hip_builtin_gridDim_t> gridDim{};

#endif
