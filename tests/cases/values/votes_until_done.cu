// Each warp repeats a step until none of its own lanes is busy, whatever the other warps do.
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x, value = t * t + out[t], rounds = 0;
    while (__any_sync(~0u, value > 1)) {
        value /= 2;
        rounds++;
    }
    out[t] = rounds << 8 | __popc(__ballot_sync(~0u, rounds % 2));
}
