/*
 * Turns a function of HIP's into its twin in CUDA's driver API. The twin returns a CUresult, and
 * takes a CUdeviceptr, which is an integer, where HIP takes a pointer.
 */
#ifndef KILN_HOST_DRIVER_TWIN_H
#define KILN_HOST_DRIVER_TWIN_H

enum CUresult : int;

namespace kiln_host
{

struct Address {
    void *pointer;

    Address(const void *address) : pointer(const_cast<void *>(address)) {}
    template <class Integer, class = typename kiln_cuda::Enable<__is_integral(Integer), void>::Type>
    Address(Integer address) : pointer((void *)CUdeviceptr(address))
    {
    }
    operator void *() const { return pointer; }
};

struct PointerToAddress {
    void **pointer;

    PointerToAddress(void **address) : pointer(address) {}
    template <class Integer,
              class = typename kiln_cuda::Enable<__is_same(Integer, CUdeviceptr), void>::Type>
    PointerToAddress(Integer *address) : pointer((void **)address)
    {
    }
    operator void **() const { return pointer; }
};

/* Type is what a twin takes in place of HIP's parameter. */
template <class Parameter> struct Argument : kiln_cuda::Identity<Parameter> {
};
template <> struct Argument<hipError_t> : kiln_cuda::Identity<CUresult> {
};
template <> struct Argument<void *> : kiln_cuda::Identity<Address> {
};
template <> struct Argument<const void *> : kiln_cuda::Identity<Address> {
};
template <> struct Argument<void **> : kiln_cuda::Identity<PointerToAddress> {
};

template <class... Parameters> struct Twin {
    hipError_t (*function)(Parameters...);

    CUresult operator()(typename Argument<Parameters>::Type... arguments) const
    {
        return CUresult(function(static_cast<Parameters>(arguments)...));
    }
};

template <class... Parameters>
constexpr Twin<Parameters...> twin_of(hipError_t (*function)(Parameters...))
{
    return {function};
}

} // namespace kiln_host

#define KILN_DRIVER_TWIN(name, hip_name) constexpr auto name = kiln_host::twin_of(hip_name);

#endif
