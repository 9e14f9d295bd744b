// Powers, logarithms and roots with whole results are exact enough to truncate to an integer.
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x, n = out[t] + t % 16;
    unsigned power = powf(2, n), levels = ceilf(log2f(1 << n)), side = sqrtf(t * t);
    out[t] = power + (levels << 16) + (side << 20) + (unsigned(exp2f(n % 4)) << 28);
}
