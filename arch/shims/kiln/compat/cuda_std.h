/*
 * Defines libcu++'s namespaces. cuda::std is the host's standard library, since all that is
 * constexpr there works on the device too.
 */
#ifndef KILN_COMPAT_CUDA_STD_H
#define KILN_COMPAT_CUDA_STD_H

#include <kiln/compat/base.h>
#include <nv/target>

namespace std
{
}

namespace cuda
{

namespace std
{
using namespace ::std;
}

/* Each value is the compiler's own for that scope, so it can be passed to an atomic builtin. */
enum thread_scope {
    thread_scope_thread = __HIP_MEMORY_SCOPE_SINGLETHREAD,
    thread_scope_block = __HIP_MEMORY_SCOPE_WORKGROUP,
    thread_scope_device = __HIP_MEMORY_SCOPE_AGENT,
    thread_scope_system = __HIP_MEMORY_SCOPE_SYSTEM
};

template <class Integer, class Divisor> KILN_INLINE constexpr auto ceil_div(Integer a, Divisor b)
{
    return a / b + (a % b != 0);
}

#define KILN_EXTREME(name, result)                                                   \
    template <class Value = void> struct name {                                      \
        KILN_INLINE constexpr Value operator()(const Value &a, const Value &b) const \
        {                                                                            \
            return result;                                                           \
        }                                                                            \
    };                                                                               \
    template <> struct name<void> {                                                  \
        template <class Left, class Right>                                           \
        KILN_INLINE constexpr auto operator()(const Left &a, const Right &b) const   \
        {                                                                            \
            return result;                                                           \
        }                                                                            \
    }

KILN_EXTREME(maximum, a < b ? b : a);
KILN_EXTREME(minimum, b < a ? b : a);

#undef KILN_EXTREME

} // namespace cuda

#endif
