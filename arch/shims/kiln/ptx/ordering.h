/*
 * PTX's memory orders and scopes. An access with an order is a relaxed access between fences, which
 * gives the instructions that the compiler itself would choose, and works for vectors too.
 */
#ifndef KILN_PTX_ORDERING_H
#define KILN_PTX_ORDERING_H

#include <kiln/ptx/form.h>

namespace kiln_ptx
{

struct dot_acq_rel;
struct dot_acquire;
struct dot_cta;
struct dot_relaxed;
struct dot_release;
struct dot_sc;
struct dot_sys;

/* The default is .gpu. AMD has no clusters, so .cluster is widened to that. */
template <class Form>
constexpr int scope_of = has<Form, dot_cta>   ? __HIP_MEMORY_SCOPE_WORKGROUP
                         : has<Form, dot_sys> ? __HIP_MEMORY_SCOPE_SYSTEM
                                              : __HIP_MEMORY_SCOPE_AGENT;

template <class Form>
constexpr int fence_order = has<Form, dot_sc>        ? __ATOMIC_SEQ_CST
                            : has<Form, dot_acquire> ? __ATOMIC_ACQUIRE
                            : has<Form, dot_release> ? __ATOMIC_RELEASE
                                                     : __ATOMIC_ACQ_REL;

/* The builtin takes only literals, and no template's arguments. */
#define KILN_FENCE_IF(literal)                                 \
    if constexpr (order == literal && has<Form, dot_cta>)      \
        __builtin_amdgcn_fence(literal, "workgroup");          \
    else if constexpr (order == literal && has<Form, dot_sys>) \
        __builtin_amdgcn_fence(literal, "");                   \
    else if constexpr (order == literal)                       \
    __builtin_amdgcn_fence(literal, "agent")

template <class Form, int order = fence_order<Form>> KILN_INLINE void fence()
{
    KILN_FENCE_IF(__ATOMIC_ACQUIRE);
    KILN_FENCE_IF(__ATOMIC_RELEASE);
    KILN_FENCE_IF(__ATOMIC_ACQ_REL);
    KILN_FENCE_IF(__ATOMIC_SEQ_CST);
}

#undef KILN_FENCE_IF

template <class Form> KILN_INLINE void fence_before_access()
{
    if constexpr (has<Form, dot_release, dot_acq_rel>)
        fence<Form, __ATOMIC_RELEASE>();
}

template <class Form> KILN_INLINE void fence_after_access()
{
    if constexpr (has<Form, dot_acquire, dot_acq_rel>)
        fence<Form, __ATOMIC_ACQUIRE>();
}

} // namespace kiln_ptx

#endif
