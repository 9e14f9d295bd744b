/* cuRAND's generators XORWOW and Philox, with the same seeding, sequences and sizes of state. */
#ifndef KILN_COMPAT_GENERATORS_H
#define KILN_COMPAT_GENERATORS_H

#include <kiln/compat/base.h>

namespace kiln_cuda
{

/* Normal deviates are drawn in pairs. These fields keep the second one for the next call. */
#define KILN_SPARES            \
    int has_float, has_double; \
    float spare_float;         \
    double spare_double

/*
 * Holds 160 bits: either a state of the xorshift generator, or a polynomial over GF(2) modulo that
 * generator's characteristic polynomial. The polynomials serve to skip ahead.
 */
struct Words {
    unsigned at[5];

    KILN_INLINE bool bit(int index) const { return at[index / 32] >> index % 32 & 1; }

    KILN_INLINE void add_if(bool condition, const Words &other)
    {
        for (int i = 0; i < 5; i++)
            at[i] ^= condition ? other.at[i] : 0;
    }

    KILN_INLINE void step()
    {
        unsigned mixed = at[0] ^ at[0] >> 2;
        *this = {{at[1], at[2], at[3], at[4], at[4] ^ at[4] << 4 ^ mixed ^ mixed << 1}};
    }

    KILN_INLINE void times_x()
    {
        bool carry = bit(159);
        for (int i = 4; i >= 0; i--)
            at[i] = at[i] << 1 | (i ? at[i - 1] >> 31 : 0);
        /* The constant is x^160, modulo the characteristic polynomial. */
        add_if(carry, {{0x00060001, 0x08610030, 0x00062121, 0x0f3c0035, 0x00000f0e}});
    }
};

/* Applies polynomial(x) to `value`, where multiplying by x means calling `advance` once. */
template <void (Words::*advance)()>
__host__ __device__ inline Words evaluate(Words polynomial, Words value)
{
    Words sum = {};
#pragma unroll 1
    for (int i = 0; i < 160; i++, (value.*advance)())
        sum.add_if(polynomial.bit(i), value);
    return sum;
}

/* XORWOW is the sum of Marsaglia's xorshift and a Weyl sequence. */
struct Xorwow {
    unsigned weyl;
    Words shift;
    KILN_SPARES;

    KILN_INLINE void seed(unsigned long long seed)
    {
        unsigned low = (unsigned(seed) ^ 0xaad26b49u) * 1099087573u;
        unsigned high = (unsigned(seed >> 32) ^ 0xf7dcefddu) * 2591861531u;
        weyl = 6615241 + low + high;
        shift = {
            {123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low}};
    }

    KILN_INLINE unsigned next()
    {
        shift.step();
        return shift.at[4] + (weyl += 362437);
    }

    KILN_INLINE void skip(unsigned long long count)
    {
        weyl += 362437 * unsigned(count);
        leap({{2}}, count);
    }

    KILN_INLINE void skip_sequences(unsigned long long count)
    {
        /* The constant is x^(2^67), since sequences start 2^67 draws apart. */
        leap({{0x26294934, 0x77bbc248, 0x1a87dad0, 0x930052d4, 0x947e6dd2}}, count);
    }

  private:
    KILN_INLINE void leap(Words stride, unsigned long long count)
    {
        for (; count; count /= 2, stride = evaluate<&Words::times_x>(stride, stride)) {
            if (count % 2)
                shift = evaluate<&Words::step>(stride, shift);
        }
    }
};

/* Philox 4x32 with ten rounds. */
struct alignas(16) Philox {
    unsigned long long position, sequence;
    unsigned block[4], key[2], used;
    KILN_SPARES;

    KILN_INLINE void seed(unsigned long long seed)
    {
        position = sequence = used = 0;
        key[0] = seed;
        key[1] = seed >> 32;
    }

    KILN_INLINE unsigned next()
    {
        unsigned word = used == 0   ? block[0]
                        : used == 1 ? block[1]
                        : used == 2 ? block[2]
                                    : block[3];
        if (used == 3)
            skip(1);
        else
            used++;
        return word;
    }

    KILN_INLINE void skip(unsigned long long count)
    {
        unsigned long long blocks = count / 4 + (used + count % 4) / 4;
        used = (used + count) % 4;
        position += blocks;
        skip_sequences(position < blocks);
    }

    KILN_INLINE void skip_sequences(unsigned long long count)
    {
        sequence += count;
        unsigned a = position, b = position >> 32, c = sequence, d = sequence >> 32;
        for (unsigned round = 0; round < 10; round++) {
            unsigned long long left = 0xd2511f53ull * a, right = 0xcd9e8d57ull * c;
            a = unsigned(right >> 32) ^ b ^ (key[0] + round * 0x9e3779b9u);
            c = unsigned(left >> 32) ^ d ^ (key[1] + round * 0xbb67ae85u);
            b = right, d = left;
        }
        block[0] = a, block[1] = b, block[2] = c, block[3] = d;
    }
};

#undef KILN_SPARES

} // namespace kiln_cuda

#endif
