#include "arch/nearest.h"

#include "arch/arch.h"
#include "client/base/base.h"

#include <limits.h>

enum {
    MOST_SUGGESTED = 4,
    SHORTEST_PRODUCT = 4,
    EDIT_COST = 16, /* More than any name's length, so that a shared start only breaks ties. */
    UNRELATED = INT_MAX,
};

static int shared_start(const char *a, const char *b)
{
    int length = 0;
    while (a[length] && a[length] == b[length])
        length++;
    return length;
}

/* Lower is nearer. A product's name, such as "mi300x", is nearest of all. */
static int remoteness(const char *word, const struct arch *arch)
{
    if (strlen(word) >= SHORTEST_PRODUCT && strcasestr(arch->products, word))
        return 0;
    size_t edits = text_distance(word, arch->name);
    if (edits > MAX(strlen(word), strlen(arch->name)) / 2)
        return UNRELATED;
    return (int)edits * EDIT_COST - shared_start(word, arch->name);
}

/* Writes the names that tie for nearest, and returns how many. */
static int list_nearest(const char *word, char *list, size_t size)
{
    size_t count = 0;
    const struct arch *arches = arch_table(&count);
    int least = UNRELATED;
    for (size_t i = 0; i < count; i++)
        least = MIN(least, remoteness(word, &arches[i]));

    int listed = 0;
    size_t used = 0;
    for (size_t i = 0; i < count && listed < MOST_SUGGESTED && least != UNRELATED; i++) {
        if (remoteness(word, &arches[i]) == least)
            used +=
                snprintf(list + used, size - used, "%s%s", listed++ ? ", " : "", arches[i].name);
    }
    return listed;
}

bool arch_unknown(const char *word, struct kiln_error *error)
{
    if (text_ends_with(word, "-generic"))
        return error_set(error, KILN_UNKNOWN_ARCH,
                         "'%s' is a generic target, for which hipRTC has no device library; name "
                         "each processor instead (`kiln arches` lists them)",
                         word);
    char nearest[MOST_SUGGESTED * TARGET_ID_SIZE];
    if (list_nearest(word, nearest, sizeof nearest) == 0)
        return error_set(error, KILN_UNKNOWN_ARCH,
                         "unknown target '%s'; name a processor such as gfx942 or gfx1100 "
                         "(`kiln arches` lists them)",
                         word);
    return error_set(error, KILN_UNKNOWN_ARCH,
                     "unknown target '%s'; nearest: %s (`kiln arches` lists all)", word, nearest);
}
