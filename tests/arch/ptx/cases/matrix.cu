// ldmatrix feeds mma.sync, on small integers that any order of summing gets exactly. Each warp has
// its own A.
#include <cuda_fp16.h>
extern "C" __global__ void probe(unsigned *out)
{
    __shared__ __align__(16) __half a[4][16][16], b[16][8];
    unsigned t = threadIdx.x, lane = t % 32, fa[4], fb[2];
    for (unsigned i = t; i < 1024; i += 128)
        (&a[0][0][0])[i] = __int2half_rn(i * i % 11 - 5);
    (&b[0][0])[t] = __int2half_rn(t * 3 % 7 - 3);
    __syncthreads();
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(fa[0]), "=r"(fa[1]), "=r"(fa[2]), "=r"(fa[3])
                 : "r"((unsigned)__cvta_generic_to_shared(&a[t / 32][lane % 16][lane / 16 * 8])));
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
                 : "=r"(fb[0]), "=r"(fb[1])
                 : "r"((unsigned)__cvta_generic_to_shared(b[lane % 16])));
    float d[4] = {1, 2, 3, 4};
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, "
                 "%7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                 : "r"(fa[0]), "r"(fa[1]), "r"(fa[2]), "r"(fa[3]), "r"(fb[0]), "r"(fb[1]));
    out[t] = (int)d[0] + 257 * (int)d[1] + 65539 * (int)d[2] + 16777259u * (int)d[3];
}
