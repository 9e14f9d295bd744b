/*
 * How to go about a source, judged from its text without a preprocessor. A wrong guess costs only
 * time: the compile fails, and survey_revise() makes the next one.
 */
#ifndef KILN_DAEMON_SURVEY_H
#define KILN_DAEMON_SURVEY_H

#include "daemon/compile/findings.h"
#include "daemon/recipe/repairs.h"
#include "templates/unit.h"

enum mode {
    MODE_LEAN,   /* No header before the source. */
    MODE_DEVICE, /* hipRTC's built-in header. */
    MODE_HOST,   /* HIP's own headers, as hipcc has them. */
};

struct survey {
    enum mode mode;
    enum dialect dialect; /* Never DIALECT_AUTO. */
    bool dialect_is_guessed;
    bool names_hip_headers; /* Its text does, if only in a branch. */
    bool standard_library;
    bool spares_libraries;   /* See libraries.h. */
    bool sets_ptx_aside;     /* See <kiln/compat/unused_ptx.h>. */
    bool checks_cut_ballots; /* See <kiln/compat/warp_widths.h>. */
    bool has_hip_headers;
    long shared_alignment; /* See <kiln/threshold.h>. It is 0 for the default. */
    struct repairs repairs;
    json_t *leading; /* The well-known headers that the source starts with. */
    /* The roots of its include folders: those before the shims, and those after all others. */
    json_t *early_roots;
    json_t *late_roots;
};

/* What it learns of the user's folders goes into the findings. Blocks. Clear it afterwards. */
void survey_source(struct survey *survey, const struct unit *unit, const char *text,
                   struct findings *findings);
void survey_clear(struct survey *survey);

/* After a failed compile: changes the survey and returns true, if another try may work. */
bool survey_revise(struct survey *survey, enum kiln_class failure, const char *log);

#endif
