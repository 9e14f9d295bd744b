// __match_all_sync returns the mask that it was given, even if some of its lanes have returned.
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x;
    if (t % 32 >= 20 + out[t])
        return;
    int all_match;
    out[t] = __match_all_sync(~0u, t < 64 ? 7 : t, &all_match);
}
