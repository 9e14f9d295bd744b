/* The qualifiers of a PTX instruction, as a type that a function can take as a template argument.
 */
#ifndef KILN_PTX_FORM_H
#define KILN_PTX_FORM_H

#include <kiln/ptx/types.h>

namespace kiln_ptx
{

/*
 * Each qualifier is a type, so that a misspelt one is an error. `.rn` is `dot_rn`, and
 * `.shared::cta` is `dot_shared__cta`. A header declares those that it tests, as in
 * `struct dot_rn;`, and the translator declares the rest.
 */
template <class... Given> struct Qualifiers {
    template <class Wanted> static constexpr bool include = (__is_same(Wanted, Given) || ...);
};

/* `has<Form, dot_rn, dot_rz>` says whether an instruction has either of those qualifiers. */
template <class Form, class... Wanted> constexpr bool has = (Form::template include<Wanted> || ...);

} // namespace kiln_ptx

#endif
