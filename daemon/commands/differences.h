/* The reasons why an entry does not serve a request, as `kiln why` gives them. A list belongs to
 * one thread. docs/inspecting.md has the kinds. */
#pragma once

#include "client/base/codec.h"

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

/* Returns how far apart the differences put the entry and the request, or 0 if there are none. */
int differences_weigh(const struct differences *list);

/* These add the differences between two values, two objects, or two lists of texts. `what` names
 * them in the message. */
void compare_values(struct differences *list, const char *kind, const char *what, const char *name,
                    json_t *cached, json_t *requested);
void compare_members(struct differences *list, const char *kind, const char *what, json_t *cached,
                     json_t *requested);
void compare_lists(struct differences *list, const char *kind, const char *what, json_t *cached,
                   json_t *requested);

/* Each value is a file's digest, or else there is no such file. */
void compare_files(struct differences *list, const char *kind, const char *path, json_t *cached,
                   json_t *requested);

/* Compares facts (see cache/keys/facts.h) with the disk. `kind` is "header" or "system_header". */
void compare_facts(struct differences *list, const char *kind, const struct string_map *facts,
                   const struct string_map *roots);
