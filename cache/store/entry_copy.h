/* An entry with all that is stored beside it, on its way from one file to another. Calls block. */
#pragma once

#include "cache/store/store.h"

/* It starts as all zeros, and may be loaded many times: neighbours often share their facts. */
struct entry_copy {
    struct entry *entry;
    char *source;
    struct string_map system_facts;
    struct digest system; /* The digest of those facts. */
};

/* Fails if the entry is absent, or any part of it is damaged. */
bool entry_copy_load(struct entry_copy *copy, struct sql *from, const struct digest *key);

void entry_copy_put(const struct entry_copy *copy, struct sql *to);
void entry_copy_clear(struct entry_copy *copy);
