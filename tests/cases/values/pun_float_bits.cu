// A float's bits are read and written through a cast pointer.
__device__ float flip_sign(float *value, unsigned *bits)
{
    *value += 1;
    *bits ^= 0x80000000;
    return *value;
}
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x;
    *(float *)(out + t) = t;
    float flipped = flip_sign((float *)(out + t), out + t + out[t] % 2);
    out[t] = *(unsigned *)&flipped + 1;
}
