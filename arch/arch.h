/* The one table of GPU facts, and target ids: a processor with its features. Thread-safe. */
#pragma once

#include "client/kiln.h"

#include <jansson.h>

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
    int sgprs;     /* 0 where each wave has its own. */
    int lds_pools; /* How many times a workgroup's limit the SIMDs share. */
};

struct arch {
    const char *name;
    enum vendor vendor;
    int wave_size; /* The compiler's default. */
    int lds_bytes; /* The most for one workgroup. On NVIDIA, all past 48 KiB must be dynamic. */
    enum matrix matrix;
    enum fp8_format fp8; /* What the hardware's own conversions produce. */
    bool has_tile;       /* Whether `matrix` includes the f16 and bf16 tile of <kiln/matrix.h>. */
    bool has_xnack;      /* Whether a target id may set the feature. */
    bool has_sramecc;
    const struct simd *simd; /* NULL for other vendors. */
    const char *family;      /* For people, such as "CDNA 3". */
    const char *products;    /* Examples for people; may be empty. */
};

/* Every processor, AMD's first. The rows live for ever. */
const struct arch *arch_table(size_t *count);

/* A row as `kiln arches --json` shows it. The caller releases it. */
json_t *arch_to_json(const struct arch *arch);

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
    char id[TARGET_ID_SIZE]; /* Canonical, such as "gfx942:sramecc+:xnack-". */
};

/*
 * Takes any case, any order of features, surrounding white space and the "amdgcn-amd-amdhsa--" that
 * rocminfo prints. Fails with unknown_arch and the nearest names, also for NULL or an empty text.
 */
bool target_parse(const char *text, struct target *target, struct kiln_error *error);

/*
 * A list split by commas, semicolons or white space, as an array of distinct canonical ids in the
 * order given. The caller releases it. An empty list is an error.
 */
json_t *target_parse_list(const char *text, struct kiln_error *error);

/* Whether code that was built for `built` runs wherever code for `wanted` would. */
bool target_serves(const struct target *built, const struct target *wanted);
