#include "arch/occupancy.h"

#include "client/base/fields.h"
#include "client/base/memory.h"

#include <sys/param.h>

enum {
    SIMDS_SHARING_LDS = 4
};

/* Within bounds that no kernel reaches, since the figures may come from anyone's bundle. */
static int64_t figure(const json_t *kernel, const char *name)
{
    return MIN(MAX(json_get_integer(kernel, name), 1), 1 << 24);
}

static int64_t waves_by_vgprs(const struct arch *arch, const struct simd *simd,
                              const json_t *kernel)
{
    int64_t widening = MAX(figure(kernel, "wave_size") / arch->wave_size, 1);
    return simd->vgprs / roundup(figure(kernel, "vgprs") * widening, simd->vgpr_granule);
}

static int64_t waves_by_lds(const struct arch *arch, const struct simd *simd, const json_t *kernel)
{
    int64_t workgroups = (int64_t)arch->lds_bytes * simd->lds_pools / figure(kernel, "lds_bytes");
    int64_t waves_each = howmany(figure(kernel, "max_block"), figure(kernel, "wave_size"));
    return howmany(workgroups * waves_each, SIMDS_SHARING_LDS);
}

json_t *occupancy_describe(const struct arch *arch, const json_t *kernel)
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
        {"sgprs", simd->sgprs ? simd->sgprs / figure(kernel, "sgprs") : INT64_MAX},
        {"lds", waves_by_lds(arch, simd, kernel)},
    };
    const struct limit *tightest = limits;
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        tightest = limits[i].waves < tightest->waves ? &limits[i] : tightest;
    return json_pack("{s:I, s:i, s:s?}", "waves", (json_int_t)tightest->waves, "max_waves",
                     simd->max_waves, "limited_by", tightest->cause);
}
