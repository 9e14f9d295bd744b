// A zero keeps or loses its sign in extremes, sums, roundings and a ReLU as it does on NVIDIA.
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x;
    float a = __uint_as_float(out[t] | t << 31), b = __uint_as_float(out[t] | t / 2 << 31);
    float results[] = {fmaxf(a, b),     fminf(a, b),    a + b,         a - b,
                       0 - a,           a + 0,          a * 0,         fmaxf(a, 0),
                       a > 0 ? a : 0,   a < 0 ? 0 : a,  a < b ? a : b, rintf(a - 0.25f),
                       ceilf(a - 0.5f), __saturatef(a), sqrtf(a),      1 / a};
    unsigned signs = 0;
    for (float result : results)
        signs = signs << 1 | __float_as_uint(result) >> 31;
    out[t] = signs;
}
