// One buffer of shared memory holds floats, then shorts, then 64-bit words, with no barrier
// between.
extern "C" __global__ void probe(unsigned *out)
{
    extern __shared__ __align__(8) unsigned char buffer[];
    unsigned t = threadIdx.x, same = t + out[t];
    ((float *)buffer)[2 * t] = t;
    ((float *)buffer)[2 * t + 1] = 1;
    ((short *)buffer)[4 * same] = 0x1234;
    unsigned long long both = ((unsigned long long *)buffer)[t];
    ((int *)buffer)[2 * same + 1] = t;
    out[t] = both + (both >> 40) + __float_as_uint(((float *)buffer)[2 * t + 1]);
}
