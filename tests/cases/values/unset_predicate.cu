// Lanes without work leave their predicate unset, and the ballot is masked afterwards.
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x;
    bool has_work = t % 32 < 20 + out[t], found;
    if (has_work)
        found = atomicAdd(out + t, 0x1000000) + t % 3 == 0;
    atomicAdd(out + t, __ballot_sync(~0u, found) & __ballot_sync(~0u, has_work));
}
