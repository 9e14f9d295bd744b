// A running maximum that starts at -infinity meets masked scores, and exp2f of -infinity is 0.
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x + out[threadIdx.x];
    float most = -INFINITY, sum = 0;
    for (int i = 0; i < 4; i++) {
        float score = t >> i & 1 ? float((t + i) % 5) : -INFINITY, next = fmaxf(most, score);
        sum = next == -INFINITY ? 0 : sum * exp2f(most - next) + exp2f(score - next);
        most = next;
    }
    out[t] = __float2int_rn(sum * 256) + isinf(most) * 0x10000;
}
