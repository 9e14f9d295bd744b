#include "tests/templates/model/workgroup.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

enum { STACK_BYTES = 256 << 10, MIN_WAVE_SIZE = 32, MAX_WAVE_SIZE = 64 };

enum state { READY, AT_GATHER, AT_BARRIER, DONE };

/* Fibers switch by the compiler's own setjmp: swapcontext makes system calls, and AddressSanitizer
 * intercepts both it and longjmp, at a hundred times the cost. */
typedef void *resume_point[5];

struct fiber {
    resume_point resume;
    bool started;
    enum state state;
    unsigned gathers;
    size_t gather_size;
};

static const struct model_block *block;
static struct fiber fibers[MODEL_MAX_THREADS];
static resume_point scheduler;
static int running;

static char stacks[MODEL_MAX_THREADS][STACK_BYTES];

/* Two for each wave, since a lane may give its next bytes before the others have read these. */
static _Alignas(16) unsigned char gathered[MODEL_MAX_THREADS / MIN_WAVE_SIZE][2]
                                          [MAX_WAVE_SIZE * MODEL_MAX_GATHER_BYTES];

void model_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    _Exit(EXIT_FAILURE);
}

__attribute__((noinline)) static void jump(resume_point to)
{
    __builtin_longjmp(to, 1);
}

static void suspend(enum state state)
{
    fibers[running].state = state;
    if (!__builtin_setjmp(fibers[running].resume))
        jump(scheduler);
}

/* A fiber serves the same thread of every block. */
static void fiber_main(void)
{
    for (;;) {
        block->kernel->call(block->args);
        suspend(DONE);
    }
}

__attribute__((noinline)) static void start_fiber(void)
{
    static ucontext_t context;
    fibers[running].started = true;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = stacks[running], .ss_size = STACK_BYTES};
    makecontext(&context, fiber_main, 0);
    setcontext(&context);
}

static void resume(int thread)
{
    running = thread;
    if (__builtin_setjmp(scheduler))
        return;
    if (!fibers[running].started)
        start_fiber();
    jump(fibers[running].resume);
}

const struct model_block *model_block(void)
{
    return block;
}

int model_thread(void)
{
    return running;
}

void model_barrier(void)
{
    suspend(AT_BARRIER);
}

const unsigned char *model_wave_gather(const void *bytes, size_t size)
{
    if (size > MODEL_MAX_GATHER_BYTES)
        model_fail("a lane gives %zu bytes to its wave\n", size);
    int wave_size = block->kernel->wave_size;
    unsigned char *all = gathered[running / wave_size][fibers[running].gathers++ % 2];
    memcpy(all + running % wave_size * size, bytes, size);
    fibers[running].gather_size = size;
    suspend(AT_GATHER);
    return all;
}

static int in_order(int step, int count)
{
    return block->backwards ? count - 1 - step : step;
}

/* Lets the lanes go on if they have all come to the same gather. */
static bool release_gather(int first)
{
    int waiting = 0;
    size_t size = fibers[first].gather_size;
    bool same = true;
    for (int thread = first; thread < first + block->kernel->wave_size; thread++) {
        if (fibers[thread].state == AT_GATHER) {
            same = same && fibers[thread].gather_size == size;
            fibers[thread].state = READY;
            waiting++;
        }
    }
    if (waiting > 0 && (waiting < block->kernel->wave_size || !same))
        model_fail("the wave at thread %d diverged: %d lanes came to a shuffle or a ballot\n",
                   first, waiting);
    return waiting > 0;
}

static void run_wave(int wave)
{
    int wave_size = block->kernel->wave_size;
    do {
        for (int step = 0; step < wave_size; step++) {
            int thread = wave * wave_size + in_order(step, wave_size);
            if (fibers[thread].state == READY)
                resume(thread);
        }
    } while (release_gather(wave * wave_size));
}

/* As on a GPU, threads that have returned are not waited for. */
static bool release_barrier(void)
{
    bool any = false;
    for (int thread = 0; thread < block->threads; thread++) {
        if (fibers[thread].state == AT_BARRIER) {
            fibers[thread].state = READY;
            any = true;
        }
    }
    return any;
}

void model_run_block(const struct model_block *launched)
{
    block = launched;
    for (int thread = 0; thread < MODEL_MAX_THREADS; thread++) {
        fibers[thread].state = thread < block->threads ? READY : DONE;
        fibers[thread].gathers = 0;
    }
    int waves = (block->threads - 1) / block->kernel->wave_size + 1;
    do {
        for (int step = 0; step < waves; step++)
            run_wave(in_order(step, waves));
    } while (release_barrier());
}
