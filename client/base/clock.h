/* Reads the system's clocks as plain integers. Thread-safe. */
#pragma once

#include <stdint.h>

/* The monotonic clock is for durations and deadlines. */
int64_t clock_monotonic_ns(void);
int64_t clock_monotonic_ms(void);

/* Returns the time since 1970. */
int64_t clock_wall_ms(void);

void clock_sleep_ms(int64_t duration_ms);
