/* The options that choose among entries, for every command that takes them. */
#pragma once

#include "cache/store/listing.h"

#include <getopt.h>

enum filter_option {
    FILTER_ARCH = 0x100,
    FILTER_TEMPLATE,
    FILTER_NAME,
    FILTER_STATUS,
    FILTER_OLDER_THAN,
    FILTER_NEWER_THAN,
};

/* Rows for a command's struct option[], and lines for its help. */
#define FILTER_OPTION(NAME, VALUE)               \
    {                                            \
        (NAME), required_argument, NULL, (VALUE) \
    }
#define FILTER_OPTIONS                                                              \
    FILTER_OPTION("arch", FILTER_ARCH), FILTER_OPTION("template", FILTER_TEMPLATE), \
        FILTER_OPTION("name", FILTER_NAME), FILTER_OPTION("status", FILTER_STATUS), \
        FILTER_OPTION("older-than", FILTER_OLDER_THAN),                             \
        FILTER_OPTION("newer-than", FILTER_NEWER_THAN)

#define FILTER_HELP                                                                    \
    "  --arch LIST        These targets; gfx942 takes in gfx942:xnack- and the like\n" \
    "  --template LIST    These families\n"                                            \
    "  --name GLOB        Sources of this name, such as '*.cu'\n"                      \
    "  --status LIST      ok, failed or blocked\n"                                     \
    "  --older-than TIME  Not used for this long, such as 7d\n"                        \
    "  --newer-than TIME  Used within this time\n"

/* Takes `optarg` if `letter` is one of these options, and passes over any other. */
bool filter_take_option(struct listing *listing, int letter, struct kiln_error *error);

/* Fails if an option chooses by age. */
bool filter_suits_bundle(const struct listing *listing, struct kiln_error *error);

/* Releases what the options added. */
void filter_clear(struct listing *listing);

/* The place of `word` among `names`, which end with NULL. The error calls it a `what`. */
bool filter_find_word(const char *what, const char *word, const char *const *names, size_t *index,
                      struct kiln_error *error);
