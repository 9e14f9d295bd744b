// cuRAND's generators, from any seed, sequence and offset. A normal deviate is approximate, so it
// is noted coarsely.
#include <curand_kernel.h>

#include "probe.cuh"

template <class State> static INLINE void draw(Probe &p, State *state)
{
    unsigned long long seed = p.wide_word(), sequence = p.wide_word();
    curand_init(seed, sequence >> 58, p.random() % 50, state);
    p.note(int(sizeof *state)), p.note(curand(state));
    p.note(curand_uniform(state)), p.note(curand_uniform_double(state));
    skipahead(p.random() % 9, state);
    skipahead_sequence(p.thread % 2, state);
    p.note(int(curand_normal(state) * 2)), p.note(int(curand_normal_double(state) * 2));
    p.note(int(curand_normal(state) * 2)), p.note(int(curand_normal_double(state) * 2));
    p.note(int(curand_normal2(state).y * 2)), p.note(int(curand_normal2_double(state).y * 2));
    p.note(int(curand_log_normal(state, 1.0f, 0.5f))), p.note(curand(state));
}

static INLINE void exercise(Probe &p)
{
    curandState xorwow;
    curandStatePhilox4_32_10_t philox;
    draw(p, &xorwow);
    draw(p, &philox);
    skipahead(p.wide_word(), &philox);
    p.note(curand4(&philox).z), p.note(curand_uniform4(&philox).w);
    p.note(curand_uniform2_double(&philox).y), p.note(int(curand_normal4(&philox).w * 2));
}
