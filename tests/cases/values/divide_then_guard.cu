// A quotient is taken before the divisor is tested, and is thrown away if that is zero.
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x, count = out[t] + t % 3;
    unsigned mean = 1000 * t / count;
    out[t] = count == 0 ? 7 : mean;
}
