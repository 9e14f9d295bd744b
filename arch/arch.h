/* The one table of GPU facts, and target ids: a processor with its features. Thread-safe. */
#ifndef KILN_ARCH_H
#define KILN_ARCH_H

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

struct arch {
    const char *name;
    enum vendor vendor;
    int wave_size;
    int lds_bytes;
    enum matrix matrix;
    enum fp8_format fp8;
    bool has_xnack;
    bool has_sramecc;
};

const struct arch *arch_table(size_t *count);

/* A row as `kiln arches --json` shows it. The caller releases it. */
json_t *arch_to_json(const struct arch *arch);

enum feature {
    FEATURE_ANY,
    FEATURE_OFF,
    FEATURE_ON,
};

enum {
    TARGET_ID_SIZE = 48
};

struct target {
    const struct arch *arch;
    enum feature sramecc;
    enum feature xnack;
    char id[TARGET_ID_SIZE]; /* Canonical, such as "gfx942:sramecc+:xnack-". */
};

/* Takes any case and any order of features. Fails with unknown_arch and the nearest names. */
bool target_parse(const char *text, struct target *target, struct kiln_error *error);

/* A list split by commas, semicolons or spaces, as an array of distinct canonical ids. */
json_t *target_parse_list(const char *text, struct kiln_error *error);

/* Whether code that was built for `built` runs wherever code for `wanted` would. */
bool target_serves(const struct target *built, const struct target *wanted);

#endif
