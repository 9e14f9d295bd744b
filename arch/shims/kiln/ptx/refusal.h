/*
 * PTX that is not translated becomes a call that is an error only if a kernel reaches it. The
 * daemon recognises that error by its first words. This header needs none of HIP's.
 */
#ifndef KILN_PTX_REFUSAL_H
#define KILN_PTX_REFUSAL_H

/* Starts the declaration of a function whose call is such an error. */
#define KILN_PTX_REFUSAL(why) __attribute__((host, device, noinline, error("kiln: PTX: " why)))

/* A statement that is such an error unless the optimiser removes it. */
#define KILN_PTX_REFUSE(why)                                               \
    do {                                                                   \
        struct Refusal {                                                   \
            KILN_PTX_REFUSAL(why) static void call() { __builtin_trap(); } \
        };                                                                 \
        Refusal::call();                                                   \
    } while (false)

namespace kiln_ptx
{

/* These take a refused statement's operands, so that none is warned of as unused or unset. */
template <class Operand> __attribute__((host, device)) void mention_input(const Operand &) {}
template <class Operand> __attribute__((host, device)) void mention_output(Operand &) {}

} // namespace kiln_ptx

#endif
