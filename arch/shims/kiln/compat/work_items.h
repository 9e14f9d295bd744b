/* What threadIdx, blockIdx, blockDim and gridDim call, for a compile with no device library. It
 * takes blocks of one size, and a code object of version 5 or later. */
#ifndef KILN_COMPAT_WORK_ITEMS_H
#define KILN_COMPAT_WORK_ITEMS_H

#define KILN_WORK_ITEM(name, builtin)                                                   \
    extern "C" __attribute__((device, always_inline)) inline size_t name(unsigned axis) \
    {                                                                                   \
        return axis == 0 ? builtin##_x() : axis == 1 ? builtin##_y() : builtin##_z();   \
    }

KILN_WORK_ITEM(__ockl_get_local_id, __builtin_amdgcn_workitem_id)
KILN_WORK_ITEM(__ockl_get_group_id, __builtin_amdgcn_workgroup_id)
KILN_WORK_ITEM(__ockl_get_local_size, __builtin_amdgcn_workgroup_size)
#undef KILN_WORK_ITEM

/* The hidden arguments start with the grid's size in blocks. */
extern "C" __attribute__((device, always_inline)) inline size_t __ockl_get_num_groups(unsigned axis)
{
    typedef const __attribute__((address_space(4))) unsigned *counts;
    return ((counts)__builtin_amdgcn_implicitarg_ptr())[axis];
}

#endif
