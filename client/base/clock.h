/* The two clocks, in the units that Kiln counts in. */
#pragma once

#include <stdint.h>

/* For durations and deadlines. */
int64_t clock_monotonic_ns(void);
int64_t clock_monotonic_ms(void);

/* Since 1970. */
int64_t clock_wall_ms(void);

void clock_sleep_ms(int64_t duration_ms);
