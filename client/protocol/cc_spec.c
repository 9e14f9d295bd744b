#include "client/protocol/cc_spec.h"

#include "client/base/base.h"

#define FIELD(NAME) OPTIONAL(struct cc_spec, NAME)
const struct codec cc_spec_codec =
    STRUCT_CODEC(struct cc_spec, FIELD(command), FIELD(link), FIELD(environment),
                 FIELD(library_path), FIELD(shims), FIELD(gpus));

bool cc_variable_steers_clang(const char *variable)
{
    static const char *const starts[] = {
        "PATH=",
        "CPATH=",
        "C_INCLUDE_PATH=",
        "CPLUS_INCLUDE_PATH=",
        "LIBRARY_PATH=",
        "COMPILER_PATH=",
        "SOURCE_DATE_EPOCH=",
        "RC_DEBUG_",
        "CCC_",
        "CC_",
        "CLANG_",
        "LLVM_",
        "ROCM_",
        "HIP_",
        "AMDGPU_",
        "DEVICE_LIB_PATH=",
    };
    /* Each rank has its own value of this one, which only the runtime reads. */
    if (text_starts_with(variable, "HIP_VISIBLE_DEVICES="))
        return false;
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (text_starts_with(variable, starts[i]))
            return true;
    }
    return false;
}
