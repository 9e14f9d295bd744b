// A hash that overflows an int wraps, and is then made non-negative by a test of its sign.
extern "C" __global__ void probe(unsigned *out)
{
    int t = threadIdx.x + out[threadIdx.x], hash = t;
    for (int i = 0; i < 4; i++)
        hash = hash * 1103515245 + 12345;
    int bucket = hash % 1000;
    out[t] = (bucket < 0 ? bucket + 1000 : bucket) + (abs(hash) >> 20 << 16);
}
