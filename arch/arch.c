#include "arch/arch.h"

#include "client/base/base.h"

enum {
    XNACK = 1,
    SRAMECC = 2,
    NO_TILE = 4, /* Its matrix instructions lack bf16, or have other shapes. */
};

#define ROW(VENDOR, NAME, FAMILY, WAVE_SIZE, LDS_KIB, SIMD, MATRIX, FP8, FLAGS, PRODUCTS)   \
    {                                                                                       \
        .name = (NAME), .vendor = VENDOR_##VENDOR, .wave_size = (WAVE_SIZE),                \
        .lds_bytes = 1024 * (LDS_KIB), .matrix = MATRIX_##MATRIX, .fp8 = FP8_##FP8,         \
        .has_xnack = XNACK & (FLAGS), .has_sramecc = SRAMECC & (FLAGS), .family = (FAMILY), \
        .products = (PRODUCTS), .simd = (SIMD),                                             \
        .has_tile = MATRIX_##MATRIX != MATRIX_NONE && !(NO_TILE & (FLAGS)),                 \
    }

/* Each is named for the first family that had it. */
static const struct simd gcn5 = {10, 256, 4, 800, 1};
static const struct simd cdna2 = {8, 512, 8, 800, 1};
static const struct simd rdna1 = {20, 1024, 8, 0, 2};
static const struct simd rdna2 = {16, 1024, 16, 0, 2};
static const struct simd rdna3 = {16, 1536, 24, 0, 2};
static const struct simd gfx125 = {16, 1024, 16, 0, 1};

static const struct arch arches[] = {
    ROW(AMD, "gfx900", "GCN 5", 64, 64, &gcn5, NONE, NONE, XNACK, "MI25, RX Vega 64"),
    ROW(AMD, "gfx902", "GCN 5", 64, 64, &gcn5, NONE, NONE, XNACK, "Ryzen 2400G"),
    ROW(AMD, "gfx904", "GCN 5", 64, 64, &gcn5, NONE, NONE, XNACK, ""),
    ROW(AMD, "gfx906", "GCN 5", 64, 64, &gcn5, NONE, NONE, XNACK | SRAMECC,
        "MI50, MI60, Radeon VII"),
    ROW(AMD, "gfx908", "CDNA 1", 64, 64, &gcn5, MFMA, NONE, XNACK | SRAMECC | NO_TILE, "MI100"),
    ROW(AMD, "gfx909", "GCN 5", 64, 64, &gcn5, NONE, NONE, XNACK, ""),
    ROW(AMD, "gfx90a", "CDNA 2", 64, 64, &cdna2, MFMA, NONE, XNACK | SRAMECC, "MI210, MI250X"),
    ROW(AMD, "gfx90c", "GCN 5", 64, 64, &gcn5, NONE, NONE, XNACK, "Ryzen 4700G"),
    /* The next two are known to ROCm 6 alone. */
    ROW(AMD, "gfx940", "CDNA 3", 64, 64, &cdna2, MFMA, FNUZ, XNACK | SRAMECC, ""),
    ROW(AMD, "gfx941", "CDNA 3", 64, 64, &cdna2, MFMA, FNUZ, XNACK | SRAMECC, ""),
    ROW(AMD, "gfx942", "CDNA 3", 64, 64, &cdna2, MFMA, FNUZ, XNACK | SRAMECC,
        "MI300A, MI300X, MI325X"),
    ROW(AMD, "gfx950", "CDNA 4", 64, 160, &cdna2, MFMA, OCP, XNACK | SRAMECC, "MI350X, MI355X"),
    ROW(AMD, "gfx1010", "RDNA 1", 32, 64, &rdna1, NONE, NONE, XNACK, "RX 5700 XT"),
    ROW(AMD, "gfx1011", "RDNA 1", 32, 64, &rdna1, NONE, NONE, XNACK, "Pro V520"),
    ROW(AMD, "gfx1012", "RDNA 1", 32, 64, &rdna1, NONE, NONE, XNACK, "RX 5500 XT"),
    ROW(AMD, "gfx1013", "RDNA 1", 32, 64, &rdna1, NONE, NONE, XNACK, ""),
    ROW(AMD, "gfx1030", "RDNA 2", 32, 64, &rdna2, NONE, NONE, 0, "RX 6800 XT, RX 6900 XT"),
    ROW(AMD, "gfx1031", "RDNA 2", 32, 64, &rdna2, NONE, NONE, 0, "RX 6700 XT"),
    ROW(AMD, "gfx1032", "RDNA 2", 32, 64, &rdna2, NONE, NONE, 0, "RX 6600 XT"),
    ROW(AMD, "gfx1033", "RDNA 2", 32, 64, &rdna2, NONE, NONE, 0, "Steam Deck"),
    ROW(AMD, "gfx1034", "RDNA 2", 32, 64, &rdna2, NONE, NONE, 0, "RX 6500 XT"),
    ROW(AMD, "gfx1035", "RDNA 2", 32, 64, &rdna2, NONE, NONE, 0, "Radeon 680M"),
    ROW(AMD, "gfx1036", "RDNA 2", 32, 64, &rdna2, NONE, NONE, 0, ""),
    ROW(AMD, "gfx1100", "RDNA 3", 32, 64, &rdna3, WMMA, NONE, 0, "RX 7900 XTX, Pro W7900"),
    ROW(AMD, "gfx1101", "RDNA 3", 32, 64, &rdna3, WMMA, NONE, 0, "RX 7700 XT, RX 7800 XT"),
    ROW(AMD, "gfx1102", "RDNA 3", 32, 64, &rdna2, WMMA, NONE, 0, "RX 7600 XT"),
    ROW(AMD, "gfx1103", "RDNA 3", 32, 64, &rdna2, WMMA, NONE, 0, "Radeon 780M"),
    ROW(AMD, "gfx1150", "RDNA 3.5", 32, 64, &rdna2, WMMA, NONE, 0, "Radeon 890M"),
    ROW(AMD, "gfx1151", "RDNA 3.5", 32, 64, &rdna3, WMMA, NONE, 0, "Radeon 8060S, Strix Halo"),
    ROW(AMD, "gfx1152", "RDNA 3.5", 32, 64, &rdna2, WMMA, NONE, 0, "Radeon 860M"),
    ROW(AMD, "gfx1153", "RDNA 3.5", 32, 64, &rdna2, WMMA, NONE, 0, ""),
    ROW(AMD, "gfx1200", "RDNA 4", 32, 64, &rdna3, WMMA, OCP, 0, "RX 9060 XT"),
    ROW(AMD, "gfx1201", "RDNA 4", 32, 64, &rdna3, WMMA, OCP, 0, "RX 9070 XT"),
    /* comgr lists both features for these, but the compiler takes neither in a target id. */
    ROW(AMD, "gfx1250", "GFX 12.5", 32, 320, &gfx125, WMMA, OCP, NO_TILE, ""),
    ROW(AMD, "gfx1251", "GFX 12.5", 32, 320, &gfx125, WMMA, OCP, NO_TILE, ""),
    ROW(NVIDIA, "sm_75", "Turing", 32, 64, NULL, MMA, NONE, NO_TILE, "T4, RTX 2080"),
    ROW(NVIDIA, "sm_80", "Ampere", 32, 163, NULL, MMA, NONE, 0, "A100"),
    ROW(NVIDIA, "sm_86", "Ampere", 32, 99, NULL, MMA, NONE, 0, "A40, RTX 3090"),
    ROW(NVIDIA, "sm_87", "Ampere", 32, 163, NULL, MMA, NONE, 0, "Jetson Orin"),
    ROW(NVIDIA, "sm_89", "Ada", 32, 99, NULL, MMA, OCP, 0, "L40S, RTX 4090"),
    ROW(NVIDIA, "sm_90", "Hopper", 32, 227, NULL, MMA, OCP, 0, "H100, H200"),
    ROW(NVIDIA, "sm_90a", "Hopper", 32, 227, NULL, MMA, OCP, 0, ""),
    ROW(NVIDIA, "sm_100", "Blackwell", 32, 227, NULL, MMA, OCP, 0, "B200"),
    ROW(NVIDIA, "sm_100a", "Blackwell", 32, 227, NULL, MMA, OCP, 0, ""),
    ROW(NVIDIA, "sm_103", "Blackwell", 32, 227, NULL, MMA, OCP, 0, "B300"),
    ROW(NVIDIA, "sm_110", "Blackwell", 32, 227, NULL, MMA, OCP, 0, "Jetson Thor"),
    ROW(NVIDIA, "sm_120", "Blackwell", 32, 99, NULL, MMA, OCP, 0, "RTX 5090"),
    ROW(NVIDIA, "sm_120a", "Blackwell", 32, 99, NULL, MMA, OCP, 0, ""),
    ROW(NVIDIA, "sm_121", "Blackwell", 32, 99, NULL, MMA, OCP, 0, "GB10"),
    ROW(CPU, "cpu", "Host", 1, 0, NULL, NONE, NONE, 0, ""),
};

static const char *const vendor_names[] = {
    [VENDOR_AMD] = "amd",
    [VENDOR_NVIDIA] = "nvidia",
    [VENDOR_CPU] = "cpu",
};

static const char *const matrix_names[] = {
    [MATRIX_NONE] = "none",
    [MATRIX_MFMA] = "mfma",
    [MATRIX_WMMA] = "wmma",
    [MATRIX_MMA] = "mma",
};

static const char *const fp8_names[] = {
    [FP8_NONE] = "none",
    [FP8_FNUZ] = "fnuz",
    [FP8_OCP] = "ocp",
};

const struct arch *arch_table(size_t *count)
{
    *count = COUNT_OF(arches);
    return arches;
}

json_t *arch_to_json(const struct arch *arch)
{
    return json_pack("{ss ss ss ss si si ss sb ss sb sb}", "name", arch->name, "vendor",
                     vendor_names[arch->vendor], "family", arch->family, "products", arch->products,
                     "wave_size", arch->wave_size, "lds_bytes", arch->lds_bytes, "matrix",
                     matrix_names[arch->matrix], "tile", arch->has_tile, "fp8",
                     fp8_names[arch->fp8], "xnack", arch->has_xnack, "sramecc", arch->has_sramecc);
}
