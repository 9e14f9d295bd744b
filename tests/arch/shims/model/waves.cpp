/* Runs kernel `probe` over zeroed words, and prints them. */
#include "waves.h"

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ucontext.h>

extern "C" void probe(unsigned *out);

unsigned waves_thread;

namespace
{

constexpr size_t STACK_BYTES = 8 << 20;
constexpr uintptr_t AT_BARRIER = UINTPTR_MAX - 1, FINISHED = UINTPTR_MAX;

struct Thread {
    ucontext_t context;
    uintptr_t place;
    int offer;
};

Thread threads[WAVES_THREADS];
ucontext_t scheduler;
unsigned words[WAVES_THREADS];
int offers[WAVE_SIZE]; /* Of the call that is being made. */

void wait_at(uintptr_t place, int offer)
{
    threads[waves_thread].place = place;
    threads[waves_thread].offer = offer;
    swapcontext(&threads[waves_thread].context, &scheduler);
}

void run_thread()
{
    probe(words);
    wait_at(FINISHED, 0);
}

void resume(unsigned first, unsigned count, uintptr_t place)
{
    for (waves_thread = first; waves_thread < first + count; waves_thread++) {
        if (threads[waves_thread].place == place)
            swapcontext(&scheduler, &threads[waves_thread].context);
    }
}

uintptr_t earliest(unsigned first, unsigned count)
{
    auto is_before = [](const Thread &a, const Thread &b) { return a.place < b.place; };
    return std::min_element(threads + first, threads + first + count, is_before)->place;
}

void step_wave(unsigned first)
{
    uintptr_t place = earliest(first, WAVE_SIZE);
    for (unsigned lane = 0; lane < WAVE_SIZE; lane++)
        offers[lane] = threads[first + lane].place == place ? threads[first + lane].offer : 0;
    if (place < AT_BARRIER)
        resume(first, WAVE_SIZE, place);
}

} // namespace

unsigned long long waves_ballot(bool predicate)
{
    wait_at((uintptr_t)__builtin_return_address(0), predicate);
    unsigned long long mask = 0;
    for (unsigned lane = 0; lane < WAVE_SIZE; lane++)
        mask |= (unsigned long long)offers[lane] << lane;
    return mask;
}

int waves_read(unsigned lane, int word)
{
    wait_at((uintptr_t)__builtin_return_address(0), word);
    return offers[lane % WAVE_SIZE];
}

void waves_barrier()
{
    wait_at(AT_BARRIER, 0);
}

/* Clang calls this to round to bf16, and libgcc has it only from version 13. A __bf16 result
 * would call it again, and a _Float16 is returned in the same way. */
extern "C" _Float16 __truncsfbf2(float x)
{
    unsigned bits = __builtin_bit_cast(unsigned, x);
    uint16_t rounded = x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    return __builtin_bit_cast(_Float16, rounded);
}

int main()
{
    for (Thread &thread : threads) {
        getcontext(&thread.context);
        thread.context.uc_stack = {malloc(STACK_BYTES), 0, STACK_BYTES};
        makecontext(&thread.context, run_thread, 0);
    }
    for (uintptr_t place; (place = earliest(0, WAVES_THREADS)) != FINISHED;) {
        if (place == AT_BARRIER)
            resume(0, WAVES_THREADS, place);
        for (unsigned first = 0; first < WAVES_THREADS; first += WAVE_SIZE)
            step_wave(first);
    }
    for (unsigned word : words)
        printf("%08x\n", word);
}
