// The average of two integers keeps the carry of their sum, and rounds down or up.
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x, pair = t / 4;
    unsigned a = pair < 4 ? 100 + pair : pair * 0x0f3779b9u, b = pair < 4 ? 200 : ~(pair * pair);
    if (t % 4 < 2)
        out[t] = t % 2 ? __rhadd(a, b) : __hadd(int(a), int(b));
    else
        out[t] = t % 2 ? __urhadd(a, b) : __uhadd(a, b);
}
