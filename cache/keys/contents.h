/*
 * Files' digests, remembered for as long as their stamps stay the same. Thread-safe; calls block.
 */
#pragma once

#include "cache/keys/digest.h"
#include "client/base/stamp.h"

/*
 * Only a file has more than a stamp. One that cannot be read, or never holds still, is unknowable.
 */
struct contents {
    struct stamp stamp;
    struct digest digest;
    bool tells_time; /* It holds __TIME__ or the like. */
};

struct contents contents_of_path(const char *path);

bool contents_tell_time(const char *text, size_t size);
