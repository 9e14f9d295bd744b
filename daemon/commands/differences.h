/*
 * A list of what differs between an entry and a request: an array of objects with `kind`, `name`,
 * `cached`, `requested` and `message`. Values are borrowed, and NULL where one side has none.
 */
#pragma once

#include <jansson.h>

/* `name` may be NULL. Returns the difference, lent. */
__attribute__((format(printf, 6, 7))) json_t *differences_add(json_t *list, const char *kind,
                                                              const char *name, json_t *cached,
                                                              json_t *requested, const char *format,
                                                              ...);

/* These add nothing for two that are equal. `what` is the key of the message. */
void differences_of_values(json_t *list, const char *kind, const char *what, const char *name,
                           json_t *cached, json_t *requested);
void differences_of_members(json_t *list, const char *kind, const char *what, json_t *cached,
                            json_t *requested);
void differences_of_lists(json_t *list, const char *kind, const char *what, json_t *cached,
                          json_t *requested);

/* The same for two facts about a file: see cache/keys/facts.h. */
void differences_of_files(json_t *list, const char *kind, const char *path, json_t *cached,
                          json_t *requested);

/* How far apart they make the two: 0 for no differences. */
int differences_weigh(const json_t *list);
