// memset takes the low byte of its value, and memcpy takes a length that is known only at run time.
extern "C" __global__ void probe(unsigned *out)
{
    __shared__ unsigned char source[512];
    unsigned t = threadIdx.x, length = t % 5 + out[t];
    memset(source + 4 * t, 0x100 + t, 4);
    __syncthreads();
    memset(out + t, -2, 4);
    memcpy(out + t, source + 3 * t + 1, length);
}
