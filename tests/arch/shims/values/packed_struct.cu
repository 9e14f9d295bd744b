// Members of a packed struct, and memcpy, reach memory at any address.
struct __attribute__((packed)) Record {
    unsigned char tag;
    unsigned value;
    unsigned short extra;
};
extern "C" __global__ void probe(unsigned *out)
{
    __shared__ Record records[129];
    unsigned t = threadIdx.x, word;
    records[t] = {(unsigned char)t, t * 0x01020304 + out[t], (unsigned short)(t * 500)};
    __syncthreads();
    memcpy(&word, (char *)records + 5 * t + 1, sizeof word);
    out[t] = word + records[127 - t].value;
}
