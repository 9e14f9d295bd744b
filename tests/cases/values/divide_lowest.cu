// The lowest int divided by -1 wraps, and other signed quotients and remainders go towards zero.
extern "C" __global__ void probe(unsigned *out)
{
    int t = threadIdx.x, zero = out[t];
    int number = t % 2 ? -2147483647 - 1 + zero : 50 - t * 3, divisor = t / 2 % 8 * 2 - 7 + zero;
    long long wide = number * 4294967296ll;
    out[t] = number / divisor + 31u * (number % divisor) + unsigned(wide / divisor >> 29);
}
