/*
 * Kiln beside its baselines. A suite times both sides in turn and reports rows; adding one takes a
 * file, and a line here and in main.c. Whatever goes wrong ends the program, since a figure from a
 * run that went wrong would mislead.
 */
#pragma once

/* The processor that everything is compiled for. */
#define BENCH_ARCH "gfx942"

void bench_cold(void);
void bench_first(void);
void bench_hits(void);
void bench_busy(void);
void bench_disk(void);
void bench_prebuild(void);
void bench_drop_in(void);
void bench_inspect(void);

__attribute__((noreturn, format(printf, 1, 2))) void bench_fail(const char *format, ...);

/* One or the other, by whether --quick was given. */
int bench_size(int full, int quick);
