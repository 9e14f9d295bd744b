// __constant__, __device__ and static tables hold their initialisers, and zeros after them.
struct Step {
    short weight;
    double scale;
};
__constant__ Step steps[4] = {{3, 0.5}, {-7, 8}};
__device__ unsigned char digits[16] = "0123456789";
__device__ unsigned counter = 1000, zeroed;
extern "C" __global__ void probe(unsigned *out)
{
    static const int squares[] = {0, 1, 4, 9, 16};
    static unsigned calls = 5;
    unsigned t = threadIdx.x + out[threadIdx.x];
    atomicAdd(&counter, 1), atomicAdd(&zeroed, 2), atomicAdd(&calls, 3);
    __syncthreads();
    out[t] = int(steps[t % 4].weight * steps[t % 4].scale * 2) + digits[t % 16] * 256 +
             squares[t % 5] + ((counter + zeroed + calls) << 16);
}
