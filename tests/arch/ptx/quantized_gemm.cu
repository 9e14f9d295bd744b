// Multiplies halves by weights of 4 bits, in the manner of the kernels that serve such models.
//
//   activations  rows x depth halves
//   weights      depth x columns / 8 words, with the even columns in nibbles 0 to 3
//   scales       depth / 32 x columns halves. A weight stands for (nibble - 8) * scale.
//
// A thread block computes 16 rows. Each of its warps computes 16 columns, or returns if there are
// none left for it.
#include <cuda_fp16.h>

constexpr int STEP = 32, MOST_WARPS = 4;

struct Stage {
    __half activations[16][STEP + 8];
    __half weights[STEP][16 + 8];
};

static __device__ unsigned shared_address(const void *pointer)
{
    return __cvta_generic_to_shared(pointer);
}

// A nibble in the mantissa of 1024 adds itself to it.
static __device__ unsigned dequantize_pair(unsigned nibbles, unsigned scales)
{
    unsigned pair;
    asm("{\n"
        "  .reg .b32 biased, centred;\n"
        "  lop3.b32 biased, %1, 0x000f000f, 0x64006400, %4;\n"
        "  sub.f16x2 centred, biased, %2;\n"
        "  mul.f16x2 %0, centred, %3;\n"
        "}"
        : "=r"(pair)
        : "r"(nibbles), "r"(0x64086408), "r"(scales), "n"((0xf0 & 0xcc) | 0xaa));
    return pair;
}

static __device__ uint4 dequantize(unsigned word, uint4 scales)
{
    return {dequantize_pair(word, scales.x), dequantize_pair(word >> 4, scales.y),
            dequantize_pair(word >> 8, scales.z), dequantize_pair(word >> 12, scales.w)};
}

static __device__ void multiply(float (&sums)[2][4], const Stage &stage, int k, int lane)
{
    unsigned a[4], b[4];
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(a[0]), "=r"(a[1]), "=r"(a[2]), "=r"(a[3])
                 : "r"(shared_address(&stage.activations[lane % 16][k + lane / 16 * 8])));
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(b[0]), "=r"(b[1]), "=r"(b[2]), "=r"(b[3])
                 : "r"(shared_address(&stage.weights[k + lane % 16][lane / 16 * 8])));
    for (int i = 0; i < 2; i++)
        asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
            "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
            : "+f"(sums[i][0]), "+f"(sums[i][1]), "+f"(sums[i][2]), "+f"(sums[i][3])
            : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[2 * i]), "r"(b[2 * i + 1]));
}

extern "C" __global__ void gemm(float *out, const __half *activations, const unsigned *weights,
                                const __half *scales, int columns, int depth)
{
    __shared__ __align__(16) Stage stages[MOST_WARPS];
    int lane = threadIdx.x % 32, first_row = blockIdx.y * 16;
    int first_column = (blockIdx.x * blockDim.x + threadIdx.x) / 32 * 16;
    if (first_column >= columns)
        return;

    Stage &stage = stages[threadIdx.x / 32];
    float sums[2][4] = {};
    for (int k = 0; k < depth; k += STEP) {
        for (int i = 0; i < 2; i++) {
            int row = i * 8 + lane / 4, part = lane % 4 * 8, column = first_column + i * 8;
            asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
                         :
                         : "r"(shared_address(&stage.activations[row][part])),
                           "l"(activations + (first_row + row) * depth + k + part));
            *(uint4 *)&stage.weights[lane][i * 8] =
                dequantize(weights[((k + lane) * columns + column) / 8],
                           *(const uint4 *)(scales + k / STEP * columns + column));
        }
        asm volatile("cp.async.commit_group; cp.async.wait_group 0;" ::: "memory");
        __syncwarp();
        multiply(sums, stage, 0, lane);
        multiply(sums, stage, 16, lane);
        __syncwarp();
    }
    for (int i = 0; i < 8; i++) {
        int row = first_row + i / 2 % 2 * 8 + lane / 4;
        out[row * columns + first_column + i / 4 * 8 + lane % 4 * 2 + i % 2] = sums[i / 4][i % 4];
    }
}
