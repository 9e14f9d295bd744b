// An enum holds a combination of flags that has no name, and a switch sends it to the default.
enum Flags {
    none = 0,
    bias = 1,
    relu = 2
};
enum class Small : signed char {
    low = -100
};
__device__ unsigned cost(Flags flags)
{
    switch (flags) {
    case none:
        return 10;
    case bias:
        return 20;
    case relu:
        return 30;
    default:
        return 40 + flags;
    }
}
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x + out[threadIdx.x];
    out[t] = cost(Flags(t % 8)) + (int(Small(t * 2)) < 0) * 256 + (Flags(t % 2) - 1 < 0) * 512;
}
