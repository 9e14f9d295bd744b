/* A result, as it grows with each rung that is tried. docs/specs.md has its fields. */
#ifndef KILN_DAEMON_VERDICT_H
#define KILN_DAEMON_VERDICT_H

#include "daemon/compile/compile.h"
#include "daemon/context.h"
#include "templates/spec.h"

struct verdict {
    const struct spec *spec;
    json_t *fields;
    enum tier tier;
    struct entry *served;
    json_t *notices;      /* Its keys are the texts that the result's `notice` is made of. */
    char *bundle_problem; /* It may be why a rung is missing. */
};

/* The spec must outlast it. Clearing accepts one that is all zeros. */
void verdict_init(struct verdict *verdict, const struct spec *spec, const struct context *context);
void verdict_clear(struct verdict *verdict);

/* Tells the client of something that does not decide the result. Each text is told once. */
void verdict_add_notice(struct verdict *verdict, const struct kiln_error *problem);

/* The same for a bundle that is not sound, which the reason for any miss then names too. */
void verdict_suspect_bundle(struct verdict *verdict, const struct kiln_error *problem);

/* Returns why the rung cannot serve, or KILN_CLASS_NONE. `subject` may be NULL with no entry. */
enum kiln_class verdict_add_rung(struct verdict *verdict, size_t rung,
                                 const struct subject *subject, const struct outcome *outcome);

struct reply *verdict_reply(struct verdict *verdict);

/* The client has the code of `cpu` already, and needs only the plan. */
struct reply *verdict_for_cpu(struct verdict *verdict);

/* For a spec that has no ladder. */
struct reply *verdict_refusal(const struct kiln_error *error);

#endif
