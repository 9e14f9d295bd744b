// An operator that should return a reference, and does not, still does its work.
struct Sum {
    unsigned total;
    __device__ Sum &operator+=(unsigned value) { total += value; }
};

extern "C" __global__ void probe(unsigned *out)
{
    Sum *sums = (Sum *)out;
    if (threadIdx.x % 3)
        sums[threadIdx.x] += threadIdx.x + 1;
}
