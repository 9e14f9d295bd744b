// Each lane loads a value in one round only, and all lanes read it in that round.
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x, rounds = 5 + out[t], sum = 0;
    for (unsigned round = 0; round < rounds; round++) {
        unsigned long long loaded;
        if (t % 32 == round)
            loaded = (atomicAdd(out + t, 0x100000) + t + 1ull) << 32;
        sum = sum * 3 + (__shfl_sync(~0u, loaded, round) >> 32);
    }
    atomicAdd(out + t, sum);
}
