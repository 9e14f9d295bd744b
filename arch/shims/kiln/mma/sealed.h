/*
 * Holds words so that a source cannot read, change or move them unnoticed, not even by a cast or a
 * union. <mma.h> hides its own layout of an operand in this way.
 *
 * A mask is added to each word, and it is an address that no object defines. The masks cost
 * nothing, because the optimiser cancels those of set() against those of get(). If it cannot prove
 * that nothing else touches the words, a mask remains and the code does not link.
 */
#ifndef KILN_MMA_SEALED_H
#define KILN_MMA_SEALED_H

#include <kiln/compat/base.h>

namespace kiln_mma
{

/* This is defined nowhere. The daemon recognises its name in the linker's error. */
template <class Owner, int place> __device__ void source_looks_into_a_fragment();

/* The optimiser may take an unset word for any value, but not once it has passed through this. */
KILN_INLINE unsigned settled(unsigned word __attribute__((maybe_undef)))
{
    return word;
}

/* Each pair of arguments has its own masks, so a cast to another kind of operand is noticed too. */
template <class Use, class Elements> class Sealed
{
  public:
    using Held = Elements;

    KILN_INLINE void set(const Held &from)
    {
        unsigned plain[count];
        __builtin_memcpy(plain, from, sizeof plain);
        add_masks<0>(plain);
        end = mask<2 * count>();
    }

    KILN_INLINE void get(Held &to) const
    {
        unsigned plain[count];
        bool is_whole = remove_masks<0>(plain);
        if (!is_whole || settled(end) != mask<2 * count>())
            source_looks_into_a_fragment<Sealed, 0>();
        __builtin_memcpy((void *)to, plain, sizeof plain);
    }

  private:
    static constexpr int count = sizeof(Held) / sizeof(unsigned);

    template <int place> static KILN_INLINE unsigned mask()
    {
        return unsigned(size_t(source_looks_into_a_fragment<Sealed, place>));
    }

    template <int i> KILN_INLINE void add_masks(const unsigned *plain)
    {
        words[i] = plain[i] + mask<i>();
        twins[i] = plain[i] + mask<count + i>();
        if constexpr (i + 1 < count)
            add_masks<i + 1>(plain);
    }

    /* Returns whether each word from i on is equal to its twin. */
    template <int i> KILN_INLINE bool remove_masks(unsigned *plain) const
    {
        plain[i] = words[i] - mask<i>();
        bool is_whole = plain[i] == twins[i] - mask<count + i>();
        if constexpr (i + 1 < count)
            is_whole &= remove_masks<i + 1>(plain);
        return is_whole;
    }

    /* A word that was copied from another object keeps its mask, but then differs from its twin. If
     * the twin was never set, neither was `end`. */
    unsigned words[count], twins[count], end;
};

} // namespace kiln_mma

#endif
