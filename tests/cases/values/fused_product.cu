// A product that feeds one sum or difference is fused with it, even across statements and calls.
__device__ float scaled(float x, float scale)
{
    return x * scale;
}
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x;
    float a = 1 + (out[t] + 2 * t + 1) / 8192.0f, b = a + 0.25f, c = a + 0.5f;
    float product = a * a;
    out[t] = __float_as_uint(product - 1) ^ __float_as_uint(1.5f - scaled(b, b)) * 3 ^
             __float_as_uint(float(double(c) * (c + 1e-9) - 2.25)) * 5;
}
