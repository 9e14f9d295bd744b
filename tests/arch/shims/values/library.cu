// libcu++: limits, complex numbers, atomics, a barrier and pipelines.
#include <cooperative_groups.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/cmath>
#include <cuda/functional>
#include <cuda/pipeline>
#include <cuda/std/complex>
#include <cuda/std/limits>
#include <cuda_bf16.h>

#include "probe.cuh"

template <class Real> static INLINE void limits(Probe &p)
{
    using Limits = cuda::std::numeric_limits<Real>;
    p.note(float(Limits::min())), p.note(float(Limits::max())), p.note(float(Limits::lowest()));
    p.note(float(Limits::epsilon())), p.note(float(Limits::round_error())),
        p.note(float(Limits::infinity()));
    p.note(float(Limits::quiet_NaN())), p.note(float(Limits::denorm_min()));
    p.note(Limits::digits), p.note(Limits::digits10), p.note(Limits::max_digits10);
    p.note(Limits::min_exponent), p.note(Limits::max_exponent);
    p.note(Limits::min_exponent10), p.note(Limits::max_exponent10);
}

static INLINE void atomics(Probe &p)
{
    __shared__ int cells[THREADS];
    cuda::atomic_ref<int, cuda::thread_scope_block> own(cells[p.thread]);
    own.store(p.random() % 1000, cuda::memory_order_release);
    p.note(own.fetch_add(5, cuda::memory_order_relaxed)), p.note(own -= 9), p.note(own++),
        p.note(--own);
    p.note(own.fetch_min(500)), p.note(own.fetch_max(100)), p.note(own ^= 0x55), p.note(own |= 3);
    int expected = p.thread % 2 ? 0 : own.load(cuda::memory_order_acquire);
    p.note(own.compare_exchange_strong(expected, 7)), p.note(expected), p.note(own.exchange(1));
    cuda::atomic_thread_fence(cuda::memory_order_seq_cst, cuda::thread_scope_device);
}

static INLINE void copies(Probe &p)
{
    __shared__ unsigned first[THREADS], second[THREADS];
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    auto block = cooperative_groups::this_thread_block();
    if (p.thread == 0)
        init(&barrier, THREADS);
    auto pipeline = cuda::make_pipeline(block, &state);
    first[p.thread] = p.random();
    block.sync();

    pipeline.producer_acquire();
    cuda::memcpy_async(block, second, first, sizeof first, pipeline);
    pipeline.producer_commit();
    pipeline.consumer_wait();
    p.note(second[THREADS - 1 - p.thread]);
    pipeline.consumer_release();

    barrier.arrive_and_wait();
    cuda::memcpy_async(first + p.thread, second + (p.thread + 40) % THREADS,
                       cuda::aligned_size_t<4>(4), barrier);
    barrier.wait(barrier.arrive());
    p.note(first[THREADS - 1 - p.thread]);
    block.sync();
}

static INLINE void exercise(Probe &p)
{
    limits<__half>(p), limits<__nv_bfloat16>(p), limits<float>(p);
    int x = p.random() % 100, y = p.random() % 100;
    cuda::std::complex<float> z(x, y);
    p.note(int(alignof(decltype(z)))), p.note((z * conj(z) + z).real());
    p.note(cuda::ceil_div(x, 7)), p.note(cuda::maximum<>()(x, y)), p.note(cuda::minimum<>()(x, y));
    atomics(p);
    copies(p);
}
