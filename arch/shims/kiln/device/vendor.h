/* What each vendor supplies. The rest of <kiln/device.h> is written in these terms.
 *
 * KILN_WAVE_SIZE           Lanes in a wave, 32 or 64. In the cuda dialect it is 32 on every GPU.
 * KILN_HARDWARE_WAVE_SIZE  The same, whatever the dialect.
 * KILN_KERNEL(threads)     Starts an extern "C" kernel for blocks of at most that many threads:
 *                          KILN_KERNEL(256) void scale(float *x) { ... }
 * KILN_KERNEL_RESIDENT(threads, blocks)
 *                          The same, with registers left for that many blocks on a compute unit.
 * KILN_SHARED              Starts the declaration of a variable in LDS.
 * kiln_dynamic_lds()       The LDS that the launch asked for, aligned to 16 bytes.
 *
 * kiln_thread()            The thread's index along x in its block.
 * kiln_block_x(), _y, _z   The block's index in the grid.
 * kiln_lane()              The thread's index in its wave.
 * kiln_barrier()           Waits for the block, and orders its accesses to memory.
 * kiln_wave_barrier()      The same for a wave.
 *
 * Every lane of the wave must make these calls together:
 * kiln_shuffle_word(word, lane)  The word of that lane, modulo KILN_WAVE_SIZE.
 * kiln_ballot(condition)         A kiln_u64 with bit n set if the condition holds in lane n.
 * kiln_uniform(value)            An int that is the same in all lanes, in a scalar register.
 *
 * kiln_popcount(mask)                  The number of bits set in a kiln_u64.
 * kiln_leading_zeros(word)             The zeros above the highest bit set: 32 for 0.
 * kiln_lds_add(address, value), _max   Atomic on a kiln_u32 in LDS; they return the old value.
 *
 * kiln_rcp_approx(x), kiln_rsqrt_approx(x), kiln_exp2_approx(x)
 *     One instruction, good to 2 ulp. Subnormals may count as zero, and vendors differ in the bits.
 *
 * kiln_f16_widen(bits)                              An f16 as a float.
 * kiln_f16_pair(low, high), kiln_bf16_pair(...)     Two floats in a word, rounded to nearest even.
 *
 * A vendor with packed arithmetic defines KILN_F16_PAIRS or KILN_BF16_PAIRS, and supplies
 * kiln_f16_pair_add and kiln_f16_pair_mul, or those for bf16. They round once and never fuse.
 * One with cache hints that are known to pay defines KILN_STREAMING, and supplies kiln_stream_in
 * and kiln_stream_out for 2 or 4 words. */
#ifndef KILN_DEVICE_VENDOR_H
#define KILN_DEVICE_VENDOR_H

#if defined(__AMDGCN__)
#include <kiln/device/amd.h>
#elif defined(__CUDACC__)
#include <kiln/device/nvidia.h>
#else
#error "<kiln/device.h> is for device code: compile it for an AMD or an NVIDIA target"
#endif

#endif
