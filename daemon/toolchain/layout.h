/* Where the parts of one toolchain are. */
#ifndef KILN_DAEMON_LAYOUT_H
#define KILN_DAEMON_LAYOUT_H

#include <jansson.h>
#include <stdbool.h>

/* Every pointer is owned. Paths are absolute. */
struct layout {
    const char *compiler; /* The worker's name for it; a literal. */
    char *name;           /* The maker's name and any version, such as "ROCm 7.2.53211". */
    char *root;
    char *library_folder;
    char *loader;      /* The dynamic loader that it must run under, or NULL for the system's. */
    json_t *libraries; /* What the worker loads. */
    json_t *identity;  /* The files whose contents decide what it produces. */
    /*
     * Its header folders, of which any may be missing: "hip" holds hip/hip_runtime.h, "clang" is
     * the compiler's resource folder, and "sdk" is one that the compiler searches unasked.
     */
    json_t *roots;
};

bool layout_equals(const struct layout *a, const struct layout *b);
json_t *layout_to_json(const struct layout *layout);
void layout_clear(struct layout *layout);

#endif
