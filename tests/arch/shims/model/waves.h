/*
 * One block of waves on the CPU. Each thread is a fiber, which runs until it calls one of these.
 * The lanes of a wave that wait at the earliest place in the code then make that call together, and
 * the rest are inactive for it. So lanes part and meet again as on a GPU, given a kernel that is
 * one function laid out in the order of its source, as -O0 and always_inline make it.
 */
#ifndef KILN_TESTS_SHIMS_WAVES_H
#define KILN_TESTS_SHIMS_WAVES_H

inline const unsigned WAVES_THREADS = 128;
extern unsigned waves_thread;

unsigned long long waves_ballot(bool predicate);
int waves_read(unsigned lane, int word); /* An inactive lane's word is 0. */
void waves_barrier();

#endif
