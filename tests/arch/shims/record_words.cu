/* The host program of record_words.py, which includes a case ahead of this file. It runs the case's
 * kernel once, and prints the words eight to a line. */
#include <cstdio>
#include <cstdlib>

namespace recorder
{

constexpr int threads = 128, dynamic_shared_bytes = 4096;

void check(cudaError_t error)
{
    if (error != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(error));
        exit(1);
    }
}

} // namespace recorder

int main()
{
    unsigned words[recorder::threads], *out;
    recorder::check(cudaMalloc(&out, sizeof words));
    recorder::check(cudaMemset(out, 0, sizeof words));
    probe<<<1, recorder::threads, recorder::dynamic_shared_bytes>>>(out);
    recorder::check(cudaGetLastError());
    recorder::check(cudaMemcpy(words, out, sizeof words, cudaMemcpyDeviceToHost));
    for (int i = 0; i < recorder::threads; i++)
        printf("%08x%c", words[i], i % 8 == 7 ? '\n' : ' ');
}
