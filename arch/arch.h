/* The one table of GPU facts, and target ids: a processor with its features. A processor that the
 * table lacks is *unlisted*, and only a compiler can tell whether it exists and what it has: see
 * templates/spec/probe.h. Thread-safe. */
#pragma once

#include "client/base/base.h"

enum vendor {
    VENDOR_AMD,
    VENDOR_NVIDIA,
    VENDOR_CPU,
};

enum matrix {
    MATRIX_NONE,
    MATRIX_MFMA,
    MATRIX_WMMA,
    MATRIX_MMA,
};

extern const char *const matrix_names[];

enum fp8_format {
    FP8_NONE,
    FP8_FNUZ,
    FP8_OCP,
};

/* What limits the waves on one of AMD's SIMDs. Registers are counted at the usual wave size. */
struct simd {
    int max_waves;
    int vgprs;
    int vgpr_granule;
    int sgprs;     /* This is 0 if each wave has its own SGPRs, so that they set no limit. */
    int lds_pools; /* The LDS that the SIMDs share, as a multiple of `lds_bytes`. */
};

struct arch {
    const char *name;
    enum vendor vendor;
    int wave_size; /* The wave size that the compiler uses by default. */
    int lds_bytes; /* One workgroup's limit. On NVIDIA, all past 48 KiB must be dynamic. */
    enum matrix matrix;
    enum fp8_format fp8; /* The format that the hardware's own conversions produce. */
    bool has_tile;       /* Whether `matrix` includes the f16 and bf16 tile of <kiln/matrix.h>. */
    bool has_xnack;      /* Whether a target id may set the feature. */
    bool has_sramecc;
    bool is_unlisted;        /* Of the facts above, only the name and the vendor are then known. */
    const struct simd *simd; /* NULL unless the GPU is AMD's and is listed. */
    const char *family;      /* A name to show, such as "CDNA 3". */
    const char *products;    /* Examples to show. The text may be empty. */
};

/* Returns the constant table of every processor, with AMD's first. */
const struct arch *arch_table(size_t *count);

/* Returns a row as `kiln arches --json` shows it. The caller releases it. */
json_t *arch_to_json(const struct arch *arch);

/* Fails with unknown_arch, and names the processors that `word` most likely stands for. These come
 * from the table, and from `others`, which may be NULL. */
bool arch_refuse(const char *word, const struct strings *others, struct kiln_error *error);

/* A worker replaces this option with macros for the facts that no source can test for:
 * KILN_HAS_XNACK, KILN_HAS_SRAMECC, and KILN_MOST_LDS_BYTES, which is the largest array in LDS that
 * the compiler allows. No spec can give the option. */
#define ARCH_DEFINE_FACTS "--define-facts"

struct kernel_info;

/* Returns {"waves", "max_waves", "limited_by"}, which the caller releases, or NULL if the GPU has
 * no `simd`. `waves` is an upper bound: it assumes the largest thread block and no dynamic LDS. */
json_t *occupancy_describe(const struct arch *arch, const struct kernel_info *kernel);

enum feature {
    FEATURE_ANY,
    FEATURE_OFF,
    FEATURE_ON,
};

enum { TARGET_ID_SIZE = 48 };

struct target {
    const struct arch *arch;
    enum feature sramecc;
    enum feature xnack;
    char id[TARGET_ID_SIZE]; /* The canonical id, such as "gfx942:sramecc+:xnack-". */
};

/* Parses a target id. It accepts any case, any order of features, surrounding white space and the
 * "amdgcn-amd-amdhsa--" that rocminfo prints. A name that has the form of a vendor's, and is not in
 * the table, gives an unlisted processor. Any other text, and NULL, fails with unknown_arch. Equal
 * names give the same `arch`, which lasts as long as the process. */
bool target_parse(const char *text, struct target *target, struct kiln_error *error);

/* Fails with unknown_arch if an unlisted target sets a feature that its processor's facts lack. */
bool target_check_features(const struct target *target, const struct arch *facts,
                           struct kiln_error *error);

/* Parses a list that is split by commas, semicolons or white space, and adds the canonical ids that
 * `ids` lacks, in the order given. An empty list is an error. */
bool target_parse_list(const char *text, struct strings *ids, struct kiln_error *error);

/* Returns whether code that was built for `built` runs wherever code for `wanted` would. */
bool target_serves(const struct target *built, const struct target *wanted);
