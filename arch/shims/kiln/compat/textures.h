/* Texture fetches and surface accesses for CUDA's vector types. HIP's take only HIP's vectors. */
#ifndef KILN_COMPAT_TEXTURES_H
#define KILN_COMPAT_TEXTURES_H

#include <kiln/compat/vectors.h>

namespace kiln_cuda
{
template <class Element> struct Channel : Identity<Element> {
};
template <> struct Channel<signed char> : Identity<char> {
};

template <class Vector>
using HipVector = HIP_vector_type<typename Channel<decltype(Vector::x)>::Type,
                                  sizeof(Vector) / sizeof(Vector::x)>;
} // namespace kiln_cuda

#define KILN_FOR_VECTORS                                                              \
    template <class Vector, class Hip = kiln_cuda::HipVector<Vector>, class... Place> \
    __device__ inline
#define KILN_TEXTURE(name)                                                                  \
    KILN_FOR_VECTORS typename kiln_cuda::Enable<__is_aggregate(Vector), Vector>::Type name( \
        hipTextureObject_t texture, Place... place)                                         \
    {                                                                                       \
        return kiln_cuda::copy_bytes<Vector>(name<Hip>(texture, place...));                 \
    }
#define KILN_SURFACE(name)                                                                       \
    KILN_FOR_VECTORS typename kiln_cuda::Enable<__is_aggregate(Vector), void>::Type name##read(  \
        Vector *value, hipSurfaceObject_t surface, Place... place)                               \
    {                                                                                            \
        name##read((Hip *)value, surface, place...);                                             \
    }                                                                                            \
    KILN_FOR_VECTORS typename kiln_cuda::Enable<__is_aggregate(Vector), void>::Type name##write( \
        Vector value, hipSurfaceObject_t surface, Place... place)                                \
    {                                                                                            \
        name##write(kiln_cuda::copy_bytes<Hip>(value), surface, place...);                       \
    }

KILN_TEXTURE(tex1Dfetch);
KILN_TEXTURE(tex1D);
KILN_TEXTURE(tex2D);
KILN_TEXTURE(tex3D);
KILN_TEXTURE(tex1DLayered);
KILN_TEXTURE(tex2DLayered);
KILN_TEXTURE(tex2DLod);
KILN_TEXTURE(texCubemap);
KILN_SURFACE(surf1D);
KILN_SURFACE(surf2D);
KILN_SURFACE(surf3D);

#undef KILN_FOR_VECTORS
#undef KILN_TEXTURE
#undef KILN_SURFACE

#endif
