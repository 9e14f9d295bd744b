// Pointers to two extern __shared__ arrays are equal.
extern "C" __global__ void probe(unsigned *out)
{
    extern __shared__ float floats[];
    extern __shared__ int ints[];
    out[threadIdx.x] = 10 + ((void *)floats == (void *)ints) + ((char *)floats - (char *)ints);
}
