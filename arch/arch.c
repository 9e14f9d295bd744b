#include "arch/arch.h"

#include "client/protocol/report.h"

#include <ctype.h>
#include <limits.h>
#include <pthread.h>

enum {
    XNACK = 1,
    SRAMECC = 2,
    NO_TILE = 4, /* The matrix instructions lack bf16, or the shape that Kiln's tile needs. */
};

#define ROW(VENDOR, NAME, FAMILY, WAVE_SIZE, LDS_KIB, SIMD, MATRIX, FP8, FLAGS, PRODUCTS)   \
    {                                                                                       \
        .name = (NAME), .vendor = VENDOR_##VENDOR, .wave_size = (WAVE_SIZE),                \
        .lds_bytes = 1024 * (LDS_KIB), .matrix = MATRIX_##MATRIX, .fp8 = FP8_##FP8,         \
        .has_xnack = XNACK & (FLAGS), .has_sramecc = SRAMECC & (FLAGS), .family = (FAMILY), \
        .products = (PRODUCTS), .simd = (SIMD),                                             \
        .has_tile = MATRIX_##MATRIX != MATRIX_NONE && !(NO_TILE & (FLAGS)),                 \
    }

/* Each kind of SIMD is named for the first family that had it. */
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
    /* Only ROCm 6 knows the next two processors. */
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
    /* comgr lists xnack and sramecc for the next two, but the compiler accepts neither. */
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

const char *const matrix_names[] = {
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

/* ---- Occupancy: how many waves of a kernel fit on one SIMD at a time ---- */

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

/* ---- Finding a processor by name ---- */

/* How each vendor names its processors, as in gfx90a, gfx1250-strict, sm_88 and sm_100f. */
static const char *const name_patterns[] = {
    [VENDOR_AMD] = "gfx@([89]|[12][0-9])[0-9][0-9a-z]?(-!(*[!a-z0-9]*|generic|))",
    [VENDOR_NVIDIA] = "sm_[1-9]?([0-9])[0-9]?([a-z])",
};

enum { LONGEST_NAME = TARGET_ID_SIZE - sizeof ":sramecc+:xnack+" };

struct unlisted {
    struct arch arch;
    char name[LONGEST_NAME + 1];
    UT_hash_handle hh;
};

/* An unlisted processor of AMD's may be given any feature, until its facts are known. */
static const struct arch *find_unlisted(const char *name, enum vendor vendor)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct unlisted *by_name;
    struct unlisted *row = NULL;
    pthread_mutex_lock(&lock);
    HASH_FIND_STR(by_name, name, row);
    if (!row) {
        row = must_alloc(sizeof *row);
        snprintf(row->name, sizeof row->name, "%s", name);
        row->arch = (struct arch){row->name,
                                  vendor,
                                  .has_xnack = vendor == VENDOR_AMD,
                                  .has_sramecc = vendor == VENDOR_AMD,
                                  .is_unlisted = true,
                                  .family = "",
                                  .products = ""};
        HASH_ADD_STR(by_name, name, row);
    }
    pthread_mutex_unlock(&lock);
    return &row->arch;
}

static const struct arch *find_arch(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(arches); i++) {
        if (text_equals(arches[i].name, name))
            return &arches[i];
    }
    for (enum vendor vendor = 0; vendor < COUNT_OF(name_patterns); vendor++) {
        if (strlen(name) <= LONGEST_NAME && text_matches(name, name_patterns[vendor]))
            return find_unlisted(name, vendor);
    }
    return NULL;
}

enum {
    MOST_SUGGESTED = 4,
    SHORTEST_PRODUCT = 4,
    EDIT_COST = 16, /* This exceeds any name's length, so a shared start only breaks ties. */
    UNRELATED = INT_MAX,
};

static int shared_start(const char *a, const char *b)
{
    int length = 0;
    while (a[length] && a[length] == b[length])
        length++;
    return length;
}

/* Returns how far a word is from a processor's name. A product such as "mi300x" gives 0. */
static int distance_to(const char *word, const struct arch *arch)
{
    if (strlen(word) >= SHORTEST_PRODUCT && strcasestr(arch->products, word))
        return 0;
    size_t edits = text_distance(word, arch->name);
    if (edits > MAX(strlen(word), strlen(arch->name)) / 2)
        return UNRELATED;
    return (int)edits * EDIT_COST - shared_start(word, arch->name);
}

/* Returns the names that tie for nearest, between commas. The caller frees the text. */
static char *list_nearest(const char *word, const struct strings *others)
{
    AUTO_STRINGS names = {0};
    int least = UNRELATED;
    for (size_t i = 0; i < COUNT_OF(arches) + (others ? others->count : 0); i++) {
        const struct arch *arch =
            i < COUNT_OF(arches) ? &arches[i] : find_arch(others->items[i - COUNT_OF(arches)]);
        int distance = arch ? distance_to(word, arch) : UNRELATED;
        if (distance < least)
            strings_clear(&names);
        least = MIN(least, distance);
        if (distance != UNRELATED && distance == least && names.count < MOST_SUGGESTED)
            strings_add_unique(&names, arch->name);
    }
    return strings_join(&names, ", ");
}

bool arch_refuse(const char *word, const struct strings *others, struct kiln_error *error)
{
    if (text_ends_with(word, "-generic"))
        return error_set(error, KILN_UNKNOWN_ARCH,
                         "'%s' is a generic target, for which hipRTC has no device library; name "
                         "each processor instead (`kiln arches` lists them)",
                         word);
    if (text_matches(word, "gfx[67][0-9][0-9]"))
        return error_set(error, KILN_UNKNOWN_ARCH,
                         "%s is too old: the compiler cannot read back the code of GPUs before "
                         "gfx801, so Kiln could not check it",
                         word);
    AUTO_FREE char *nearest = list_nearest(word, others);
    if (!*nearest)
        return error_set(error, KILN_UNKNOWN_ARCH,
                         "unknown target '%s'; name a processor such as gfx942 or gfx1100 "
                         "(`kiln arches` lists them)",
                         word);
    return error_set(error, KILN_UNKNOWN_ARCH,
                     "unknown target '%s'; nearest: %s (`kiln arches` lists all)", word, nearest);
}

/* ---- Target ids ---- */

enum { LONGEST_TEXT = 96 };

static bool no_target(struct kiln_error *error)
{
    return error_set(error, KILN_UNKNOWN_ARCH,
                     "no target is named; name one such as gfx942 (`kiln arches` lists them)");
}

static bool set_feature(struct target *target, const char *text, struct kiln_error *error)
{
    const struct {
        const char *name;
        bool is_supported;
        enum feature *value;
    } features[] = {
        {"sramecc", target->arch->has_sramecc, &target->sramecc},
        {"xnack", target->arch->has_xnack, &target->xnack},
    };
    for (size_t i = 0; i < COUNT_OF(features); i++) {
        const char *name = features[i].name;
        const char *sign = text_after(text, name);
        if (!text_equals(sign, "+") && !text_equals(sign, "-"))
            continue;
        if (!features[i].is_supported)
            return error_set(error, KILN_UNKNOWN_ARCH, "%s has no %s setting; leave out ':%s'",
                             target->arch->name, name, text);
        if (*features[i].value != FEATURE_ANY)
            return error_set(error, KILN_UNKNOWN_ARCH, "the target %s sets %s twice; keep one",
                             target->arch->name, name);
        *features[i].value = *sign == '+' ? FEATURE_ON : FEATURE_OFF;
        return true;
    }
    return error_set(error, KILN_UNKNOWN_ARCH,
                     "unknown feature '%s' of the target %s; write xnack or sramecc with + or -, "
                     "as in gfx942:sramecc+:xnack-",
                     text, target->arch->name);
}

/* Takes apart a list such as "sramecc+:xnack-", which may be NULL. */
static bool set_features(struct target *target, char *list, struct kiln_error *error)
{
    while (list) {
        if (!set_feature(target, strsep(&list, ":"), error))
            return false;
    }
    return true;
}

static void write_id(struct target *target)
{
    static const char *const sramecc[] = {
        [FEATURE_ANY] = "", [FEATURE_OFF] = ":sramecc-", [FEATURE_ON] = ":sramecc+"};
    static const char *const xnack[] = {
        [FEATURE_ANY] = "", [FEATURE_OFF] = ":xnack-", [FEATURE_ON] = ":xnack+"};
    char *end = stpcpy(target->id, target->arch->name);
    stpcpy(stpcpy(end, sramecc[target->sramecc]), xnack[target->xnack]);
}

bool target_parse(const char *text, struct target *target, struct kiln_error *error)
{
    static const char triple[] = "amdgcn-amd-amdhsa--";
    AUTO_FREE char *copy = must(text ? text_trim(text, strlen(text)) : strdup(""));
    if (!*copy)
        return no_target(error);
    if (strlen(copy) > LONGEST_TEXT)
        return error_set(error, KILN_UNKNOWN_ARCH,
                         "a target of %zu characters is too long; name one such as gfx942",
                         strlen(copy));
    for (char *letter = copy; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    if (strpbrk(copy, ",;"))
        return error_set(error, KILN_UNKNOWN_ARCH,
                         "'%s' is a list where one target is wanted; ask for each in turn, or use "
                         "`kiln prebuild`",
                         copy);

    char *rest = text_starts_with(copy, triple) ? copy + strlen(triple) : copy;
    const char *name = strsep(&rest, ":");
    struct target parsed = {.arch = find_arch(name)};
    if (!parsed.arch)
        return arch_refuse(name, NULL, error);
    if (!set_features(&parsed, rest, error))
        return false;
    write_id(&parsed);
    *target = parsed;
    return true;
}

bool target_check_features(const struct target *target, const struct arch *facts,
                           struct kiln_error *error)
{
    struct target checked = {.arch = facts};
    AUTO_FREE char *id = must_copy(target->id);
    char *rest = id;
    strsep(&rest, ":");
    return set_features(&checked, rest, error);
}

bool target_parse_list(const char *text, struct strings *ids, struct kiln_error *error)
{
    AUTO_FREE char *copy = must_copy(text ? text : "");
    bool is_empty = true;
    for (char *rest = copy, *word; (word = strtok_r(rest, ",; \t\r\n", &rest));) {
        struct target target;
        if (!target_parse(word, &target, error))
            return false;
        strings_add_unique(ids, target.id);
        is_empty = false;
    }
    return !is_empty || no_target(error);
}

static bool feature_serves(enum feature built, enum feature wanted)
{
    return built == FEATURE_ANY || built == wanted;
}

bool target_serves(const struct target *built, const struct target *wanted)
{
    return built->arch == wanted->arch && feature_serves(built->sramecc, wanted->sramecc) &&
           feature_serves(built->xnack, wanted->xnack);
}
