/* Filters and sorts the kernels of a store or a bundle, for ls, rm and export. It reads no code. */
#pragma once

#include "tools/kiln/inspect/inspect.h"

enum listing_status { LISTING_OK, LISTING_FAILED, LISTING_BLOCKED };
extern const char *const listing_status_names[];

/* The options as the user wrote them. All zeros choose every kernel, the last used first. */
struct listing {
    struct strings arches, templates, statuses;
    const char *name, *older_than, *newer_than;
    const char *bundle, *order, *limit;
    bool reverse;

    struct readers readers; /* listing_visit() adds the store or the bundle that it opens. */
};

#define AUTO_LISTING __attribute__((cleanup(listing_clear))) struct listing
void listing_clear(struct listing *listing);

/* The filters, as rows for a command's table of flags and as lines for its help. */
/* clang-format off */
#define FILTER_FLAGS(LISTING)                                                               \
    {"arch", .values = &(LISTING).arches}, {"template", .values = &(LISTING).templates},    \
    {"status", .values = &(LISTING).statuses}, {"name", .value = &(LISTING).name},          \
    {"older-than", .value = &(LISTING).older_than}, {"newer-than", .value = &(LISTING).newer_than}
/* clang-format on */

#define FILTER_HELP                                                                    \
    "  --arch LIST        These targets; gfx942 takes in gfx942:xnack- and the like\n" \
    "  --template LIST    These families\n"                                            \
    "  --name GLOB        Sources of this name, such as '*.cu'\n"                      \
    "  --status LIST      ok, failed or blocked\n"                                     \
    "  --older-than TIME  Not used for this long, such as 7d\n"                        \
    "  --newer-than TIME  Used within this time\n"

/* A row's texts last only for the visit, and all but `arch` may be NULL. */
struct listing_row {
    struct digest key;
    enum listing_status status;
    const char *arch, *name, *family, *variant, *settings, *toolchain, *failure;
    int64_t bytes, compile_ms, created_ms, used_ms, hits;
};

/* Calls `visit` for each kernel that the options choose. Any failure ends the program. */
void listing_visit(struct listing *listing,
                   void (*visit)(const struct listing_row *row, void *context), void *context);

/* Does the same, and adds the kernels' keys to the list. */
void listing_add_keys(struct listing *listing, struct key_list *keys);
