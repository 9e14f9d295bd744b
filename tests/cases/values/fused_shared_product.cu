// A product that feeds two sums is fused into both.
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x;
    float a = 1 + (out[t] + 2 * t + 1) / 8192.0f, product = a * a;
    out[t] = __float_as_uint(product - 1) + 3 * __float_as_uint(1.125f - product);
}
