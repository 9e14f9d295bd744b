// The arguments of a call, a constructor and an operator are evaluated in nvcc's order.
struct Pair {
    unsigned first, second;
    __device__ Pair(unsigned first, unsigned second) : first(first), second(second) {}
};
__device__ unsigned next(unsigned &state)
{
    return ++state;
}
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x, state = out[t];
    uint3 called = make_uint3(next(state), next(state), next(state));
    Pair built(next(state), next(state));
    unsigned difference = next(state) * 2 - next(state);
    out[t] = called.x | called.y << 4 | called.z << 8 | built.first << 12 | built.second << 16 |
             difference << 20;
}
