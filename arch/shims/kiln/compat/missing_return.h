/*
 * The macros that daemon/backend/hiprtc/repairs.c puts at the end of a function that can end
 * without returning a value. nvcc accepts such a function.
 */
#ifndef KILN_COMPAT_MISSING_RETURN_H
#define KILN_COMPAT_MISSING_RETURN_H

#define KILN_ON_BOTH_SIDES __attribute__((host, device, always_inline))

namespace kiln_cuda
{

/* Converts to whatever type the function returns. As under nvcc, the value means nothing. */
struct UnsetResult {
    alignas(64) char bytes[256];

    template <class Result> KILN_ON_BOTH_SIDES operator Result &() const &
    {
        return *(Result *)bytes;
    }

    template <class Result> KILN_ON_BOTH_SIDES operator Result &&() &&
    {
        return static_cast<Result &&>(*(Result *)bytes);
    }
};

KILN_ON_BOTH_SIDES inline UnsetResult missing_return()
    __attribute__((diagnose_if(true, "non-void function does not return a value on every path",
                               "warning")))
{
    return {};
}

} // namespace kiln_cuda

#undef KILN_ON_BOTH_SIDES

#define KILN_RETURN return ::kiln_cuda::missing_return();

/*
 * This replaces the closing brace where KILN_RETURN does not compile, because the result is void or
 * deduced. It makes the missing return a warning. -fno-strict-return then makes it safe to run off
 * the function's end, unless the result is a reference or an object with a destructor.
 */
/* clang-format off */
#define KILN_END_WITHOUT_RETURN \
    _Pragma("clang diagnostic push") _Pragma("clang diagnostic warning \"-Wreturn-type\"") \
    } _Pragma("clang diagnostic pop")
/* clang-format on */

#endif
