// A byte's atomic sum is built from compare-and-swap on the word that holds it.
__device__ void add_to_byte(unsigned char *address, unsigned char value)
{
    unsigned *word = (unsigned *)((size_t)address & ~size_t(3)), shift = (size_t)address % 4 * 8;
    unsigned old = *word, assumed;
    do {
        assumed = old;
        unsigned sum = ((old >> shift) + value) & 255;
        old = atomicCAS(word, assumed, (old & ~(255u << shift)) | sum << shift);
    } while (old != assumed);
}
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x;
    add_to_byte((unsigned char *)out + t / 2 * 3, 2 * t + 1);
}
