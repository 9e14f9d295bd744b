// The right side of an assignment is evaluated before the index on its left.
__device__ unsigned next(unsigned &state)
{
    return state++;
}
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x, state = 4 * t;
    if (t < 32) {
        out[next(state)] = next(state) + 1000;
        out[next(state)] += next(state) + 2000;
    }
}
