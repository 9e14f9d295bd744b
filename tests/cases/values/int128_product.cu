// __int128 multiplies, shifts, compares and divides.
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x;
    unsigned long long a = (t + out[t] + 1) * 0x9e3779b97f4a7c15, modulus = 0xffffffff00000001 - t;
    unsigned __int128 product = (unsigned __int128)a * ~a;
    __int128 negative = -(__int128)(product >> 1);
    out[t] = unsigned(product % modulus) ^ unsigned(negative >> t) ^ (negative < a);
}
