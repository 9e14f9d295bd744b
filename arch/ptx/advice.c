#include "arch/ptx/advice.h"

#include "client/base/base.h"

enum { MAX_QUOTE_LENGTH = 200 };

#define DEVICE(NAMES) NAMES " from <kiln/device.h>"
#define MATRIX(NAMES) NAMES " from <kiln/matrix.h>"

/* The first row that matches any word of the statement is used, so the instructions that mostly
 * serve others come last. */
static const struct substitute {
    const char *word;
    const char *portable;
} substitutes[] = {
    {"@(mma|wmma|wgmma).*", MATRIX("kiln_tile_multiply")},
    {"ldmatrix.*", MATRIX("kiln_load_left or kiln_load_right")},
    {"cp.async.@(wait|commit)_*", MATRIX("kiln_wait_for_copies")},
    {"cp.async.c[ag].*", MATRIX("kiln_copy")},
    {"@(rcp.approx|div.approx|div.full).*", DEVICE("kiln_rcp_approx")},
    {"rsqrt.approx.*", DEVICE("kiln_rsqrt_approx")},
    {"ex2.approx.*", DEVICE("kiln_exp2_approx")},
    {"lg2.approx.*", "__log2f"},
    {"tanh.approx.*", "tanhf"},
    {"sqrt.approx.*", "sqrtf"},
    {"shfl.*", DEVICE("kiln_shuffle")},
    {"redux.*", DEVICE("kiln_wave_reduce")},
    {"vote.*", DEVICE("kiln_ballot")},
    {"%laneid", DEVICE("kiln_lane")},
    {"%warpid", DEVICE("kiln_wave")},
    {"%clock?(64)", "clock64"},
    {"bar.warp.sync", DEVICE("kiln_wave_barrier")},
    {"@(bar|barrier)?(.cta).sync*", DEVICE("kiln_barrier")},
    {"@(membar|fence).*", "__threadfence"},
    {"@(atom|red).*", "atomicAdd and its kin"},
    {"@(ld|st).@(acquire|release|relaxed).*", "cuda::atomic_ref from <cuda/atomic>"},
    {"ld.global.*@(nc|cs|no_allocate)*", DEVICE("kiln_load_once")},
    {"st.global.*@(cs|no_allocate)*", DEVICE("kiln_store_once")},
    {"ld.@(global|shared).*", DEVICE("kiln_load")},
    {"st.@(global|shared).*", DEVICE("kiln_store")},
    {"cvt.*e[45]m[32]*", "the conversions of <cuda_fp8.h>"},
    {"cvt.rn*.bf16x2.f32", DEVICE("kiln_bf16_pair")},
    {"cvt.rn*.f16x2.f32", DEVICE("kiln_f16_pair")},
    {"cvt.rn*.?(b)f16.f32", DEVICE("kiln_from_float")},
    {"cvt.f32.?(b)f16", DEVICE("kiln_to_float")},
    {"cvt.rni*.[su]@(8|16|32).f32", "__float2int_rn, with min and max to saturate,"},
    {"@(add|sub|mul|fma).*f16x2", "__hadd2, __hsub2, __hmul2 or __hfma2"},
    {"bf[ei].*", "shifts and masks"},
    {"%lanemask_*", "a mask made from " DEVICE("kiln_lane")},
    {"prmt.*", "__byte_perm"},
    {"dp4a.*", "__dp4a"},
    {"lop3.*", "the operators &, | and ^"},
    {"griddepcontrol.*",
     "cudaGridDependencySynchronize or cudaTriggerProgrammaticLaunchCompletion"},
};

/* Returns the portable way to do what a line of PTX does, or NULL. */
static const char *find_substitute(const char *line)
{
    AUTO_FREE char *text = must(text_replace(line, "%%", "%"));
    AUTO_STRINGS words = strings_split(text, " ,;{}");
    for (size_t row = 0; row < COUNT_OF(substitutes); row++) {
        STRINGS_FOR_EACH (word, &words) {
            if (text_matches(word, substitutes[row].word))
                return substitutes[row].portable;
        }
    }
    return NULL;
}

char *ptx_advice(const char *instructions, const char *why)
{
    AUTO_STRINGS words = strings_split(instructions, " \t\r\n");
    AUTO_FREE char *line = strings_join(&words, " ");
    AUTO_FREE char *start =
        must_format("'%.*s'; %s%s", MAX_QUOTE_LENGTH, line, why ? why : "", why ? "; " : "");
    const char *portable = find_substitute(line);
    return portable ? must_format("%suse %s instead", start, portable)
                    : must_format("%swrite it in C++, or name a fallback", start);
}
