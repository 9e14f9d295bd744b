// A norm's 1 / sqrtf(x) and a division by a constant are rounded correctly at each step.
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x;
    float variance = (t + out[t] + 1) / 7.0f;
    out[t] = __float_as_uint(1 / sqrtf(variance)) + 3 * __float_as_uint(t / sqrtf(variance));
}
