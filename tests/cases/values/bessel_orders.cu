// Bessel functions whose order exceeds their argument, or whose argument is negative, to the 8 bits
// that leave one answer.
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x;
    int order = t % 16;
    float x = 1.0f + t / 16 % 3 * 2.25f;
    float value = t < 48   ? jnf(order, x)
                  : t < 96 ? float(jn(order, double(-x)))
                           : float(cyl_bessel_i1(double(-x * order)));
    out[t] = __float_as_uint(value) >> 15;
}
