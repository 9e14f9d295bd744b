/* Checks a spec and turns it into a ladder. docs/specs.md describes the fields. Thread-safe; calls
 * may wait for the disk. */
#pragma once

#include "templates/spec/probe.h"
#include "templates/unit/ladder.h"

#define TEMPLATE_FIELDS "template", "params", "variant", "exact"
#define SOURCE_FIELDS                                                                              \
    "file", "source", "name", "defines", "include_dirs", "headers", "options", "names", "dialect", \
        "cuda_arch"
#define SPEC_FIELDS                                                                               \
    "arch", "kernels", "fallback", "timeout_ms", "wait_ms", "background", "cached_only",          \
        "code_object_version", "ptx", TEMPLATE_FIELDS, SOURCE_FIELDS, "verbatim", "cc", "triton", \
        "probe"

struct spec {
    struct target target;
    struct ladder ladder;
    struct strings kernels; /* Names that every rung must hold. */
    int64_t timeout_ms;     /* The limit for each compile. */
    int64_t wait_ms;        /* The wait before the last rung serves instead, or -1 for no limit. */
    const struct spec_form *form; /* NULL for a template or an ordinary source. */
    bool background;              /* The request yields to other requests. */
    bool cached_only; /* The request only asks what would be served, and is not counted. */
    /* The target is unlisted, and the ladder holds only its probe. Once that is done, read the spec
     * again, with the probe in the scope. */
    bool awaits_probe;
};

/* Call spec_clear() whether this works or not. */
bool spec_read(struct spec *spec, const json_t *json, const struct spec_scope *scope,
               struct kiln_error *error);
void spec_clear(struct spec *spec);
