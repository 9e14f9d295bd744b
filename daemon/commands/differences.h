/* Lists the reasons why an entry does not serve a request, for `kiln why`. Thread-safe. */
#pragma once

#include "daemon/compile/compile.h"

struct difference {
    char *kind;
    char *name;                 /* The header, macro or option that differs, or NULL. */
    json_t *cached, *requested; /* The two values. Either is NULL if that side has none. */
    char *message;
    int64_t departed_ms; /* If the difference is that the entry was removed, this is the time. */
};

/* The list starts as all zeros. */
struct differences {
    struct difference *items;
    size_t count;
};

extern const struct codec differences_codec;

#define AUTO_DIFFERENCES __attribute__((cleanup(differences_clear))) struct differences
void differences_clear(struct differences *list);

/* Adds a difference, with references of its own to the values, and returns it. */
__attribute__((format(printf, 6, 7))) struct difference *
differences_add(struct differences *list, const char *kind, const char *name, json_t *cached,
                json_t *requested, const char *format, ...);

/* Compares what the request says, its target and its toolchain. It reads no user's file. */
void differences_of_request(struct differences *list, const struct entry *entry,
                            const struct miss *miss);

/* Compares facts (see cache/keys/facts.h) with the disk. `kind` is "header" or "system_header". */
void differences_of_facts(struct differences *list, const char *kind,
                          const struct string_map *facts, const struct string_map *roots);

/* Returns how far apart the differences put the entry and the request, or 0 if there are none. */
int differences_weigh(const struct differences *list);
