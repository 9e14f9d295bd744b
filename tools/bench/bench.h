/* Declares a function that tools/bench/launch defines. */
#pragma once

int bench_size(int full, int quick);
