/* Keeps clang from loading, at every compile, the parts of a precompiled header that it never uses.
 */
#ifndef KILN_DAEMON_PCH_TRIM_H
#define KILN_DAEMON_PCH_TRIM_H

#include <stddef.h>

/* Edits the bytes in place, and returns how many lists it hid. What it does not know, it leaves. */
int pch_trim(void *bytes, size_t size);

#endif
