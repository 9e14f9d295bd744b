// atomicInc and atomicDec wrap at their limit, also from a value that is above it.
extern "C" __global__ void probe(unsigned *out)
{
    __shared__ unsigned up, down;
    unsigned t = threadIdx.x;
    if (t == 0)
        up = 500, down = 500;
    __syncthreads();
    atomicInc(&up, 36);
    atomicDec(&down, 36);
    atomicDec(out + t, t);
    unsigned old = atomicInc(out + t, t % 2 ? 200 : t);
    __syncthreads();
    atomicAdd(out + t, up << 24 | down << 16 | old << 8);
}
