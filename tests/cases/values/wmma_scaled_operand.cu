// Every element of a wmma operand is scaled in place, and one warp of each pair multiplies.
#include <mma.h>
using namespace nvcuda::wmma;
extern "C" __global__ void probe(unsigned *out)
{
    __shared__ __align__(32) half left[256], right[256];
    __shared__ __align__(32) float product[256];
    unsigned t = threadIdx.x;
    for (unsigned i = t; i < 256; i += 128)
        left[i] = int(i % 7), right[i] = int(i % 5) - 2;
    __syncthreads();
    if (t / 32 == 1) {
        fragment<matrix_a, 16, 16, 16, half, row_major> a;
        fragment<matrix_b, 16, 16, 16, half, col_major> b;
        fragment<accumulator, 16, 16, 16, float> sum;
        load_matrix_sync(a, left, 16);
        load_matrix_sync(b, right, 16);
        for (int i = 0; i < a.num_elements; i++)
            a.x[i] *= half(2);
        fill_fragment(sum, 1);
        mma_sync(sum, a, b, sum);
        store_matrix_sync(product, sum, 16, mem_col_major);
    }
    __syncthreads();
    out[t] = int(product[t]) * 65536 + int(product[t + 128]);
}
