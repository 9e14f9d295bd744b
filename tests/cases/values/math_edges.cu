// Math functions where HIP's own overflow, lose a sign, or choose otherwise than NVIDIA's.
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x;
    int step = t % 16 - 8, quotient;
    float x = step, sides[] = {3e30f * x, 4e30f * x};
    switch (t / 16) {
    case 0:
        out[t] = __float_as_uint(scalblnf(1.5f, step * (1l << 32) + 1));
        break;
    case 1:
        out[t] = llroundf(x * 2e18f) >> 32;
        break;
    case 2:
        remquof(100 * x, 3.0f, &quotient);
        out[t] = quotient;
        break;
    case 3:
        out[t] = __float_as_uint(normf(2, sides)) >> 15;
        break;
    case 4:
        out[t] = __float_as_uint(sinpif(x));
        break;
    case 5:
        out[t] = __float_as_uint(cospif(x + 0.5f));
        break;
    case 6:
        out[t] = isnan(__powf(x, 2.0f));
        break;
    default:
        out[t] = ilogbf(sqrtf(x));
    }
}
