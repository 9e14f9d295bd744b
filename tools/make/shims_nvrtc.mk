# NVRTC has no standard headers, so these rules generate them. The C headers all include one shim,
# and the C++ headers include their counterparts in the toolkit's CCCL.

NVRTC_SHIMS := $(BUILD)/gen/shims/kiln/nvrtc
C_HEADERS := assert float limits math stddef stdint stdio stdlib string
NVRTC_C_SHIMS := $(addprefix $(NVRTC_SHIMS)/,$(C_HEADERS:=.h) $(C_HEADERS:%=c%) hip/hip_runtime.h)
NVRTC_CCCL_SHIMS := $(addprefix $(NVRTC_SHIMS)/,array limits tuple type_traits utility)
GENERATED_SHIMS += $(NVRTC_C_SHIMS) $(NVRTC_CCCL_SHIMS)

$(NVRTC_C_SHIMS): tools/make/shims_nvrtc.mk
	@mkdir -p $(@D)
	$(Q)echo '#include <kiln/nvrtc/c_library.h>' >$@

$(NVRTC_CCCL_SHIMS): tools/make/shims_nvrtc.mk
	@mkdir -p $(@D)
	$(Q)printf '#include <cuda/std/$(@F)>\nnamespace std { using namespace ::cuda::std; }\n' >$@
