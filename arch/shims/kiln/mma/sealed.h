/*
 * Holds an array so that the build fails if a source uses the holder's bytes, as by a cast or a
 * union. <mma.h> hides its own layout of an operand in this way. A write to a holder that is never
 * read again goes unnoticed.
 *
 * set() adds to each word the address of a function that is defined nowhere, and get() subtracts
 * it. That costs nothing, because the optimiser cancels the two. If it cannot prove that nothing
 * else touches the words, an address remains and the code does not link.
 */
#ifndef KILN_MMA_SEALED_H
#define KILN_MMA_SEALED_H

#include <kiln/compat/base.h>

namespace kiln_mma
{

/* This is defined nowhere. The daemon recognises its name in the linker's error. */
template <class Holder, int place> __device__ void source_looks_into_a_fragment();

/* This is LLVM's `freeze`. Without it, the optimiser may assume any value for an unset word. */
KILN_INLINE unsigned frozen(unsigned word __attribute__((maybe_undef)))
{
    return word;
}

/* Each Use and Array has its own addresses, so a cast to another kind of operand is noticed too. */
template <class Use, class Array> class Sealed
{
  public:
    using Held = Array;

    KILN_INLINE void set(const Held &from)
    {
        unsigned plain[count];
        __builtin_memcpy(plain, from, sizeof plain);
        add_addresses<0>(plain);
        end = address<2 * count>();
    }

    KILN_INLINE void get(Held &to) const
    {
        unsigned plain[count];
        bool is_whole = subtract_addresses<0>(plain);
        if (!is_whole || frozen(end) != address<2 * count>())
            source_looks_into_a_fragment<Sealed, 0>();
        __builtin_memcpy((void *)to, plain, sizeof plain);
    }

  private:
    static constexpr int count = sizeof(Held) / sizeof(unsigned);

    template <int place> static KILN_INLINE unsigned address()
    {
        return unsigned(size_t(source_looks_into_a_fragment<Sealed, place>));
    }

    template <int i> KILN_INLINE void add_addresses(const unsigned *plain)
    {
        words[i] = plain[i] + address<i>();
        copies[i] = plain[i] + address<count + i>();
        if constexpr (i + 1 < count)
            add_addresses<i + 1>(plain);
    }

    /* Returns whether each word from i on is equal to its copy. */
    template <int i> KILN_INLINE bool subtract_addresses(unsigned *plain) const
    {
        plain[i] = words[i] - address<i>();
        bool is_whole = plain[i] == copies[i] - address<count + i>();
        if constexpr (i + 1 < count)
            is_whole &= subtract_addresses<i + 1>(plain);
        return is_whole;
    }

    /* A word that the source takes from another holder still cancels, but then differs from its
     * copy. `end` shows that set() has run, since unset copies could be taken for equal ones. */
    unsigned words[count], copies[count], end;
};

} // namespace kiln_mma

#endif
