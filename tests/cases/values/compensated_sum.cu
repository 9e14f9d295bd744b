// Kahan's summation and rounding by a large constant survive the optimiser.
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x;
    float sum = 1e6f + out[t], lost = 0;
    for (int i = 1; i < 6; i++) {
        float term = 1.0f / (t + i) - lost, next = sum + term;
        lost = (next - sum) - term;
        sum = next;
    }
    out[t] = __float_as_uint(lost) + unsigned((t * 0.25f + 12582912.0f) - 12582912.0f);
}
