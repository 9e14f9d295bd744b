/* CUDA's qualifiers and flow-control calls that HIP lacks. */
#ifndef KILN_COMPAT_CONTROL_H
#define KILN_COMPAT_CONTROL_H

#include <kiln/compat/base.h>

/*
 * These two have no effect: AMD reads kernel arguments in place already, and does not cap a
 * kernel's registers by count.
 */
#define __grid_constant__
#define __maxnreg__(count)
#define __inline_hint__ inline
#define __builtin_align__(bytes) __attribute__((aligned(bytes)))

KILN_SUPPLY __attribute__((noreturn)) void __trap()
{
    __builtin_trap();
}

KILN_SUPPLY void __assume(bool condition)
{
    __builtin_assume(condition);
}

KILN_SUPPLY void __brkpt()
{
    __builtin_debugtrap();
}

/* CUDA allows any sleep from none to twice the time asked for. Each step sleeps for 64 cycles. */
KILN_SUPPLY void __nanosleep(unsigned time_ns)
{
    for (unsigned step = 0; step < kiln_cuda::lesser(time_ns, 1000000u) / 64; step++)
        __builtin_amdgcn_s_sleep(1);
}

/* These two have nothing to do: a kernel never starts before the one ahead in its stream ends. */
KILN_SUPPLY void cudaGridDependencySynchronize() {}
KILN_SUPPLY void cudaTriggerProgrammaticLaunchCompletion() {}

#endif
