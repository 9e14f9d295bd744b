# The drop-in hipRTC, and what its tests need.

HIPRTC_OBJECTS = $(call objects,client/hiprtc/*.c)
LIBKILN_HIPRTC := $(BUILD)/lib/libkiln-hiprtc.so

# The drop-in is preloaded into other people's programs, which may have a libkiln of their own. So
# it holds a private copy of the client, and exports only hipRTC's functions and dlsym(). It binds to
# its own functions, since a library that wraps them asks dlsym() for the ones behind it.
$(LIBKILN_HIPRTC): private LIBS = -shared -Wl,-soname,$(@F),-z,defs,--exclude-libs,ALL \
                                  -Wl,-Bsymbolic-functions $(CLIENT_LIBS)
$(LIBKILN_HIPRTC): $$(call tracked,HIPRTC_OBJECTS) $$(call archives,client)
	$(link)

all: $(LIBKILN_HIPRTC)

# The real hipRTC asks for the HIP runtime by the name that has no version.
HIP_STAND_IN_LINK := $(BUILD)/tests/client/launch/lib/libamdhip64.so
$(HIP_STAND_IN_LINK): | $$(HIP_STAND_IN)
	$(Q)ln -sf $(notdir $(HIP_STAND_IN)) $@

# One test runs rocFFT's compile helper (13 MB unpacked) on the ROCm that it was built for. If the
# two cannot be fetched, the build goes on and only that test fails.
.deps/rocfft:
	-@tools/setup/fetch-debian.sh "$$PWD/.deps/rocm-debian" && \
	  tools/setup/fetch-debian.sh "$$PWD/$@" librocfft0

test-programs: $(HIP_STAND_IN_LINK) | .deps/rocfft
