// A function returns from every case of a switch, and its result is unused when no case matches.
__device__ unsigned scale(unsigned kind, unsigned value)
{
    switch (kind) {
    case 0:
        return value * 3;
    case 1:
        return value + 100;
    }
}
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x, kind = (t + out[t]) % 3, scaled = scale(kind, t);
    out[t] = kind < 2 ? scaled : 9999;
}
