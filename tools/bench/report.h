/* The rows of a run, kept until its end and printed as one table or as JSON. */
#pragma once

#include "tools/bench/measure.h"

#include <stdbool.h>

enum statistic {
    STATISTIC_MEDIAN,
    STATISTIC_P99,
};

/* Returns the row's speed-up: the baseline's time over Kiln's. */
double report_row(const char *name, const char *beside, struct comparison comparison,
                  enum statistic statistic);

/* A row that sums up others, and so has no times of its own. */
void report_speedup(const char *name, const char *beside, double speedup);

/* A line below the table. */
__attribute__((format(printf, 1, 2))) void report_note(const char *format, ...);

void report_finish(bool as_json);
