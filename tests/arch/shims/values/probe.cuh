// The frame of a value case. Kernel `probe` runs as one block of 128 threads over 128 zeroed words.
// Each thread draws operands, calls `exercise` for some rounds, and stores a hash of all that it
// noted. A case's .expected file holds the words that nvcc's build gave on an NVIDIA GPU.
//
// With PROBE_TRACE, note number n is also stored at out[128 * (n + 1) + thread].
#define INLINE __device__ __forceinline__

constexpr int THREADS = 128, ROUNDS = 6;

struct Probe {
    unsigned thread, state, hash;
    unsigned *trace;
    unsigned *out; // A case may use the 128 words between two barriers of its own.

    INLINE unsigned random()
    {
        state = state * 747796405u + 2891336453u;
        unsigned mixed = (state ^ state >> 15) * 0x2c1b3c6du;
        return mixed ^ mixed >> 13;
    }

    // Most bytes are ones that make zeros, extremes, infinities, NaNs and ties.
    INLINE unsigned word()
    {
        unsigned bits = random(), choices = random(), result = 0;
#pragma unroll
        for (int shift = 0; shift < 32; shift += 8) {
            unsigned choice = choices >> shift;
            unsigned long long edges = choice & 8 ? 0x0000007f80ff3f3cull : 0x0000017c80ffdf4full;
            unsigned edge = unsigned(edges >> (choice & 7) * 8);
            result |= ((choice & 0x30 ? edge : bits >> shift) & 0xff) << shift;
        }
        return result;
    }

    INLINE unsigned long long wide_word()
    {
        unsigned long long high = word();
        return high << 32 | word();
    }

    // Any float, or as often one between 2^-12 and 2^20.
    INLINE float real()
    {
        unsigned bits = word(), choice = random();
        return __uint_as_float(choice & 32 ? bits
                                           : (bits & 0x807fffff) | (115 + choice % 32) << 23);
    }

    INLINE double wide_real()
    {
        unsigned long long bits = wide_word(), choice = random();
        unsigned long long moderate = (bits & 0x800fffffffffffff) | (1003 + choice % 64) << 52;
        return __longlong_as_double(choice & 64 ? bits : moderate);
    }

    INLINE void note(unsigned value)
    {
        hash = (hash ^ value) * 0x01000193u;
        hash ^= hash >> 16;
#ifdef PROBE_TRACE
        *(trace += THREADS) = value;
#endif
    }

    INLINE void note(unsigned long long value)
    {
        note(unsigned(value));
        note(unsigned(value >> 32));
    }

    INLINE void note(int value)
    {
        note(unsigned(value));
    }
    INLINE void note(long long value)
    {
        note((unsigned long long)value);
    }

    // Vendors differ in a NaN's sign and payload.
    INLINE void note(float value)
    {
        note(value != value ? 0x7fffffff : __float_as_uint(value));
    }
    INLINE void note(double value)
    {
        note(value != value ? -1ll : __double_as_longlong(value));
    }
};

#define EACH_DIRECTION(name, ...)   \
    p.note(name##_rz(__VA_ARGS__)); \
    p.note(name##_rd(__VA_ARGS__)); \
    p.note(name##_ru(__VA_ARGS__))
#define EACH_ROUNDING(name, ...)    \
    p.note(name##_rn(__VA_ARGS__)); \
    EACH_DIRECTION(name, __VA_ARGS__)

static INLINE void exercise(Probe &p);

extern "C" __global__ void probe(unsigned *out)
{
    Probe p = {threadIdx.x, threadIdx.x + out[threadIdx.x], 0, out + threadIdx.x, out};
#pragma unroll 1
    for (int round = 0; round < ROUNDS; round++)
        exercise(p);
    out[threadIdx.x] = p.hash;
}
