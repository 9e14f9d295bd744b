/*
 * Finds the GPUs that have what a failed compile lacked, by giving the compiler a one-line source
 * for each. A table could not say it: an instruction's operands count, and so does the release.
 */
#ifndef KILN_DAEMON_INQUIRY_H
#define KILN_DAEMON_INQUIRY_H

#include "daemon/jobs/task.h"
#include "templates/unit.h"

struct inquiry {
    json_t *report; /* The failed compile's; NULL until the inquiry begins. */
    char *source;
    size_t asked;  /* Rows of the table of GPUs. */
    char *targets; /* Those that have it so far, as text; or NULL. */
};

/* Returns false if the report's failure would be the same on every GPU. */
bool inquiry_begin(struct inquiry *inquiry, const struct unit *unit, json_t *report);

/*
 * The next order, given the ending of the one before or NULL. After the last it returns NULL, and
 * the report's message names the targets, unless the inquiry was cut short.
 */
json_t *inquiry_step(struct inquiry *inquiry, const struct ending *last,
                     const struct layout *layout, const char *folder);

void inquiry_clear(struct inquiry *inquiry);

#endif
