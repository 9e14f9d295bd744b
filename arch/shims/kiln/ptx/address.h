/* PTX's state spaces, and the pointers that its addresses stand for. */
#ifndef KILN_PTX_ADDRESS_H
#define KILN_PTX_ADDRESS_H

#include <kiln/compat/memory.h>
#include <kiln/ptx/form.h>

namespace kiln_ptx
{

struct dot_const;
struct dot_global;
struct dot_local;
struct dot_shared;
struct dot_shared__cta;
struct dot_to;

template <class Form> constexpr bool names_shared = has<Form, dot_shared, dot_shared__cta>;

/*
 * LLVM 22 can infer the wrong address space for a pointer that has passed through an integer, if it
 * may point into several. The reference hides the integer from that pass. By its next run, the two
 * casts have cancelled out.
 */
KILN_INLINE void *generic_pointer(const u64 &address)
{
    return (void *)address;
}

/*
 * Returns a pointer into the form's state space, or a generic one if it names none. An address in
 * .shared or .local is a 32-bit offset in LDS or scratch memory.
 */
template <class Form, class Value> KILN_INLINE auto *pointer_to(u64 address)
{
    if constexpr (names_shared<Form>)
        return (__attribute__((address_space(3))) Value *)size_t(u32(address));
    else if constexpr (has<Form, dot_local>)
        return (__attribute__((address_space(5))) Value *)size_t(u32(address));
    else if constexpr (has<Form, dot_global, dot_const>)
        return (__attribute__((address_space(1))) Value *)address;
    else
        return (Value *)generic_pointer(address);
}

/* Converts an address to a generic one, or with .to from a generic one. */
template <class Form> KILN_INLINE u64 convert_address(u64 address)
{
    if constexpr (!has<Form, dot_to>)
        return u64((char *)pointer_to<Form, char>(address));
    else if constexpr (names_shared<Form>)
        return __cvta_generic_to_shared(generic_pointer(address));
    else if constexpr (has<Form, dot_local>)
        return __cvta_generic_to_local(generic_pointer(address));
    else
        return address;
}

} // namespace kiln_ptx

#endif
