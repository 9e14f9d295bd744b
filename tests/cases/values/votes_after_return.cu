// Lanes that have returned may stay in a full mask: a ballot shows them as 0, and a vote skips
// them.
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x;
    if (t % 32 >= 20 + t / 32 + out[t])
        return;
    int all_match;
    unsigned ballot = __ballot_sync(~0u, t % 3), sum = __reduce_add_sync(~0u, t);
    __match_all_sync(~0u, t / 32, &all_match);
    out[t] = ballot + (sum << 20) + (__all_sync(~0u, t < 128) << 30) + (all_match << 31);
}
