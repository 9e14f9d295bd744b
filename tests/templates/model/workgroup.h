/* A workgroup on the CPU, for running the shipped kernel sources in tests.
 *
 * Each thread is a fiber. A wave runs alone until all its lanes wait at a barrier or have returned,
 * and a lane runs alone until it meets the others. That is the most uneven schedule that a GPU
 * could choose, so a missing barrier shows in one direction or the other. A kernel that breaks a
 * rule ends the process with a message. */
#ifndef KILN_TESTS_MODEL_WORKGROUP_H
#define KILN_TESTS_MODEL_WORKGROUP_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { MODEL_MAX_THREADS = 1024, MODEL_MAX_GATHER_BYTES = 256 };

/* What a compiled kernel exports, as model_kernel_NAME. */
struct model_kernel {
    void (*call)(const void *args);
    size_t args_bytes;
    int max_threads;
    int wave_size;
};

struct model_block {
    const struct model_kernel *kernel;
    const void *args;
    int index[3];
    int threads;
    void *dynamic_lds;
    bool backwards; /* Run the last wave, and its last lane, first. */
};

void model_run_block(const struct model_block *launched);
__attribute__((noreturn, format(printf, 1, 2))) void model_fail(const char *format, ...);

/* For kernels. */
const struct model_block *model_block(void);
int model_thread(void);
void model_barrier(void);

/* Every lane of the wave gives `size` bytes and then sees them all, lane n's at n * size. They stay
 * valid until the lane's next call. */
const unsigned char *model_wave_gather(const void *bytes, size_t size);

#ifdef __cplusplus
}
#endif

#endif
