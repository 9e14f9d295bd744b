// Hashes rotate by a count that may be 0, with two shifts or with a funnel shift.
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x, value = (t + 1 + out[t]) * 0x9e3779b9, count = t % 32;
    out[t] = (value << count | value >> (32 - count)) + 3 * __funnelshift_l(value, ~value, t) +
             5 * __funnelshift_rc(value, ~value, t / 2);
}
