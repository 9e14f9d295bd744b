// __byte_perm reads three bits of each of four nibbles, and ignores the rest of its selector.
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x, low = 0x83a241f0u + t, high = 0x7786e5c4u - t;
    out[t] = t < 120 ? __byte_perm(low, high, t * 0x9e3779b9u) : __byte_perm(low, high, 0xf8c3);
}
