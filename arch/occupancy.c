#include "arch/occupancy.h"

#include "client/base/fields.h"
#include "client/base/memory.h"
#include "client/base/text.h"

#include <sys/param.h>

enum {
    SIMDS_SHARING_LDS = 4
};

/* Registers are counted at the processor's usual wave size. */
struct simd {
    const char *prefix; /* The first row that starts a processor's name is its own. */
    int max_waves;
    int vgprs;
    int vgpr_granule;
    int sgprs;     /* 0 where each wave has its own. */
    int lds_pools; /* How many times a workgroup's limit the SIMDs share. */
};

static const struct simd simds[] = {
    {"gfx90a", 8, 512, 8, 800, 1},   {"gfx94", 8, 512, 8, 800, 1},
    {"gfx95", 8, 512, 8, 800, 1},    {"gfx9", 10, 256, 4, 800, 1},
    {"gfx101", 20, 1024, 8, 0, 2},   {"gfx103", 16, 1024, 16, 0, 2},
    {"gfx1100", 16, 1536, 24, 0, 2}, {"gfx1101", 16, 1536, 24, 0, 2},
    {"gfx1151", 16, 1536, 24, 0, 2}, {"gfx11", 16, 1024, 16, 0, 2},
    {"gfx120", 16, 1536, 24, 0, 2},  {"gfx125", 16, 1024, 16, 0, 1},
};

static const struct simd *find_simd(const struct arch *arch)
{
    for (size_t i = 0; i < COUNT_OF(simds); i++) {
        if (text_starts_with(arch->name, simds[i].prefix))
            return &simds[i];
    }
    return NULL;
}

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
    const struct simd *simd = find_simd(arch);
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
