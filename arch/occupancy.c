#include "arch/occupancy.h"

enum { SIMDS_SHARING_LDS = 4 };

/* A figure may come from an untrusted bundle, so clamp it against overflow and division by 0. */
static int64_t bounded(int64_t figure)
{
    return MIN(MAX(figure, 1), 1 << 24);
}

static int64_t waves_by_vgprs(const struct arch *arch, const struct simd *simd,
                              const struct kernel_info *kernel)
{
    int64_t widening = MAX(bounded(kernel->wave_size) / arch->wave_size, 1);
    return simd->vgprs / roundup(bounded(kernel->vgprs) * widening, simd->vgpr_granule);
}

static int64_t waves_by_lds(const struct arch *arch, const struct simd *simd,
                            const struct kernel_info *kernel)
{
    int64_t workgroups = (int64_t)arch->lds_bytes * simd->lds_pools / bounded(kernel->lds_bytes);
    int64_t waves_each = howmany(bounded(kernel->max_block), bounded(kernel->wave_size));
    return howmany(workgroups * waves_each, SIMDS_SHARING_LDS);
}

json_t *occupancy_describe(const struct arch *arch, const struct kernel_info *kernel)
{
    const struct simd *simd = arch->simd;
    if (!simd)
        return NULL;
    const struct limit {
        const char *cause;
        int64_t waves;
    } limits[] = {
        {NULL, simd->max_waves},
        {"vgprs", waves_by_vgprs(arch, simd, kernel)},
        {"sgprs", simd->sgprs ? simd->sgprs / bounded(kernel->sgprs) : INT64_MAX},
        {"lds", waves_by_lds(arch, simd, kernel)},
    };
    const struct limit *tightest = limits;
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        tightest = limits[i].waves < tightest->waves ? &limits[i] : tightest;
    return json_pack("{s:I, s:i, s:s?}", "waves", (json_int_t)tightest->waves, "max_waves",
                     simd->max_waves, "limited_by", tightest->cause);
}
