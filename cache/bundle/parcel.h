/* An entry with all that is stored beside it, on its way from one file to another. Calls block. */
#ifndef KILN_CACHE_PARCEL_H
#define KILN_CACHE_PARCEL_H

#include "cache/store/store.h"

/* It starts as all zeros, and may be loaded many times: neighbours often share their facts. */
struct parcel {
    struct entry *entry;
    char *source;
    json_t *known_facts; /* By the digest that names them. */
};

/* Fails if the entry is absent, or any part of it is damaged. */
bool parcel_load(struct parcel *parcel, struct sql *from, const struct digest *key);

void parcel_put(const struct parcel *parcel, struct sql *to);
void parcel_clear(struct parcel *parcel);

#endif
